package io.rpmem.client.write;

import static java.util.stream.Collectors.joining;

import io.rpmem.client.cluster.ServerLink;
import io.rpmem.format.index.ObjectSink;
import io.rpmem.format.index.RunTable;
import io.rpmem.jni.RawMemory;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.protocol.SendRange;
import io.rpmem.store.protocol.ServerReply.Verdict;
import io.rpmem.store.protocol.WriteRequest;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * Streams one object to several servers at once. They all pull from the same slots. A server that
 * fails is dropped, and the upload fails only with the last of them. One thread.
 */
public final class Upload implements ObjectSink, AutoCloseable {
  private static final int SLOTS_PER_APPEND = WriteRequest.Append.MAX_RANGES;

  /** One append is being filled or answered while the others keep the link busy. */
  private static final int SLOTS_IN_FLIGHT = 3 * SLOTS_PER_APPEND;

  private static final class Target {
    final ServerLink link;
    final long writeId;
    volatile Throwable failure;

    Target(ServerLink link, long writeId) {
      this.link = link;
      this.writeId = writeId;
    }
  }

  /** A request, and how many slots it frees. The answer never fails. */
  private record Sent(CompletableFuture<?> answer, int slots) {}

  private final SendBuffer buffer;
  private final ObjectName name;
  private final List<Target> targets = new ArrayList<>();
  private final Deque<Sent> inFlight = new ArrayDeque<>();
  private final CRC32C crc = new CRC32C();
  private int slotsInFlight;

  /** The slots of the next append. All are full but the last. */
  private final List<Integer> slots = new ArrayList<>();

  /** Those that the slots are charged to. */
  private List<Target> slotTargets = List.of();

  private int unsentBytes;
  private long position;
  private boolean committed;

  public Upload(SendBuffer buffer, ObjectName name) throws IOException {
    if (!buffer.users.tryRetain()) {
      throw new IOException("The client has been closed");
    }
    this.buffer = buffer;
    this.name = name;
  }

  /** A request to take the object, which is on its way. Either await it or withdraw it, once. */
  final class Proposal {
    private final Target target;
    private final CompletableFuture<Verdict> answer;

    Proposal(ServerLink link, boolean mayOverflow) {
      target = new Target(link, ThreadLocalRandom.current().nextLong());
      answer =
          link.call(
              new WriteRequest.Begin(target.writeId, name, mayOverflow, buffer.source()),
              Verdict.class);
    }

    /** Adds the server, if it accepts. */
    Verdict await() throws IOException {
      Verdict verdict = Verdict.CLOSED;
      try {
        verdict = RpcConnection.await(answer);
        return verdict;
      } finally {
        if (verdict.isAccepted()) {
          targets.add(target);
        } else if (verdict != Verdict.FULL) {
          withdraw();
        }
      }
    }

    void withdraw() {
      target.link.tell(new WriteRequest.Abort(target.writeId));
    }
  }

  /** Adds a server, if it accepts. Call before the first write. */
  public Verdict begin(ServerLink link, boolean mayOverflow) throws IOException {
    return new Proposal(link, mayOverflow).await();
  }

  @Override
  public long position() {
    return position;
  }

  /** The CRC32C of what has been written. */
  public int checksum() {
    return (int) crc.getValue();
  }

  @Override
  public void write(byte[] source, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      int used = unsentBytes % buffer.slotBytes;
      if (used == 0) {
        addSlot();
      }
      int part = Math.min(length - done, buffer.slotBytes - used);
      // Piece by piece, so that the copy finds the bytes in the cache.
      crc.update(source, offset + done, part);
      long slotAddress = buffer.address + offsetOf(slots.get(slots.size() - 1));
      RawMemory.put(slotAddress + used, source, offset + done, part);
      done += part;
      unsentBytes += part;
      if (unsentBytes == SLOTS_PER_APPEND * buffer.slotBytes) {
        flush();
      }
    }
    position += length;
  }

  /** Sends the slots that have bytes. An idle upload must hold none, or others would starve. */
  @Override
  public void flush() {
    if (slots.isEmpty()) {
      return;
    }
    List<Integer> sent = List.copyOf(slots);
    List<SendRange> ranges = new ArrayList<>();
    for (int slot : sent) {
      int bytes = Math.min(unsentBytes, buffer.slotBytes);
      ranges.add(new SendRange(offsetOf(slot), bytes));
      unsentBytes -= bytes;
    }
    slots.clear();
    List<CompletableFuture<?>> pulls = new ArrayList<>();
    for (Target target : slotTargets) {
      pulls.add(
          call(target, new WriteRequest.Append(target.writeId, ranges))
              .thenRun(() -> buffer.slots.discharge(target.link.storeId(), sent.size())));
    }
    CompletableFuture<?> freed =
        CompletableFuture.allOf(pulls.toArray(CompletableFuture<?>[]::new))
            .thenRun(() -> buffer.slots.giveBack(sent));
    inFlight.addLast(new Sent(freed, sent.size()));
    slotsInFlight += sent.size();
  }

  @Override
  public void awaitArrival() throws IOException {
    flush();
    awaitAllBut(0);
  }

  /**
   * Returns the servers that have the object durably: at least one.
   *
   * @param holders the stores that have it already
   */
  public List<ServerLink> commit(RunTable runs, Collection<Long> holders) throws IOException {
    flush();
    // It follows the last bytes without a wait. The checksum stops a server that has pulled a slot
    // after it was given up on.
    long[] expected =
        Stream.concat(sound().map(target -> target.link.storeId()), holders.stream())
            .distinct()
            .limit(ObjectName.MAX_REPLICAS)
            .mapToLong(id -> id)
            .toArray();
    byte[] table = runs.toBytes();
    if (table.length > Message.MAX_REQUEST_BYTES - 1024) {
      throw new IOException(
          "A map on a server has at most 32,000 runs. Raise spark.shuffle.rpmem.writeBuffer, or use"
              + " more map tasks.");
    }
    for (Target target : targets) {
      var commit = new WriteRequest.Commit(target.writeId, position, checksum(), table, expected);
      inFlight.addLast(new Sent(call(target, commit), 0));
    }
    awaitAllBut(0);
    committed = true;
    return sound().map(target -> target.link).toList();
  }

  @Override
  public void commit(RunTable runs) throws IOException {
    commit(runs, List.of());
  }

  @Override
  public long failovers() {
    return targets.size() - sound().count();
  }

  /** Call once. */
  @Override
  public void close() {
    if (!slots.isEmpty()) {
      slotTargets.forEach(target -> buffer.slots.discharge(target.link.storeId(), slots.size()));
      buffer.slots.giveBack(slots);
    }
    if (!committed) {
      sound().forEach(target -> target.link.tell(new WriteRequest.Abort(target.writeId)));
    }
    buffer.users.release();
  }

  private Stream<Target> sound() {
    return targets.stream().filter(target -> target.failure == null);
  }

  /** An upload that waited while it held slots could wait for another that does the same. */
  private void addSlot() throws IOException {
    OptionalInt spare =
        slots.isEmpty() ? OptionalInt.empty() : buffer.take(slotStoreIds(), Duration.ZERO);
    if (spare.isPresent()) {
      slots.add(spare.getAsInt());
      return;
    }
    flush();
    awaitAllBut(SLOTS_IN_FLIGHT - SLOTS_PER_APPEND);
    slotTargets = sound().toList();
    slots.add(buffer.take(slotStoreIds()));
  }

  private List<Long> slotStoreIds() {
    return slotTargets.stream().map(target -> target.link.storeId()).toList();
  }

  private long offsetOf(int slot) {
    return (long) slot * buffer.slotBytes;
  }

  /** The future completes normally, when the server has answered or been dropped. */
  private static CompletableFuture<?> call(Target target, Message request) {
    if (target.failure != null) {
      return CompletableFuture.completedFuture(null);
    }
    return target
        .link
        .call(request)
        .exceptionally(
            failure -> {
              if (target.failure == null) {
                target.failure = failure;
                target.link.tell(new WriteRequest.Abort(target.writeId));
              }
              return null;
            });
  }

  /** For 0, it waits for every request. */
  private void awaitAllBut(int keptSlots) throws IOException {
    while (!inFlight.isEmpty() && (keptSlots == 0 || slotsInFlight > keptSlots)) {
      Sent oldest = inFlight.removeFirst();
      slotsInFlight -= oldest.slots;
      RpcConnection.await(oldest.answer);
    }
    if (sound().findAny().isEmpty()) {
      throw new IOException(
          "Every server that %s was being written to has failed: %s"
              .formatted(
                  name.id(),
                  targets.stream()
                      .map(
                          target ->
                              "[%s: %s]"
                                  .formatted(target.link.address(), target.failure.getMessage()))
                      .collect(joining(" "))));
    }
  }
}
