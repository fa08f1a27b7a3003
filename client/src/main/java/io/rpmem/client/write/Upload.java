package io.rpmem.client.write;

import static java.util.stream.Collectors.joining;

import io.rpmem.client.cluster.ServerLink;
import io.rpmem.format.index.ObjectSink;
import io.rpmem.format.index.RunTable;
import io.rpmem.jni.RawMemory;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.protocol.ServerReply.Verdict;
import io.rpmem.store.protocol.WriteRequest;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * Streams one object to several servers at once. They all pull from the same slots. A server that
 * fails is dropped, and the upload fails only with the last of them. One thread.
 */
public final class Upload implements ObjectSink, AutoCloseable {
  private static final int SLOTS_IN_FLIGHT = 8;
  private static final int NO_SLOT = -1;

  private static final class Target {
    final ServerLink link;
    final long writeId;
    volatile Throwable failure;

    Target(ServerLink link, long writeId) {
      this.link = link;
      this.writeId = writeId;
    }
  }

  private final SendBuffer buffer;
  private final ObjectName name;
  private final List<Target> targets = new ArrayList<>();
  private final Deque<CompletableFuture<?>> inFlight = new ArrayDeque<>();
  private final CRC32C crc = new CRC32C();
  private int slot = NO_SLOT;

  /** Those that the slot is charged to. */
  private List<Target> slotTargets = List.of();

  private int slotUsedBytes;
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
              new WriteRequest.Begin(target.writeId, name, mayOverflow, buffer.source),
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
      if (slot == NO_SLOT) {
        awaitAllBut(SLOTS_IN_FLIGHT - 1);
        slotTargets = sound().toList();
        slot = buffer.take(slotTargets.stream().map(target -> target.link.storeId()).toList());
      }
      int part = Math.min(length - done, buffer.slotBytes - slotUsedBytes);
      // Piece by piece, so that the copy finds the bytes in the cache.
      crc.update(source, offset + done, part);
      RawMemory.put(buffer.address + slotOffset() + slotUsedBytes, source, offset + done, part);
      done += part;
      slotUsedBytes += part;
      if (slotUsedBytes == buffer.slotBytes) {
        flush();
      }
    }
    position += length;
  }

  /** Sends the slot that is being filled. An idle upload must hold none, or others would starve. */
  @Override
  public void flush() {
    if (slot == NO_SLOT) {
      return;
    }
    int sent = slot;
    List<CompletableFuture<?>> pulls = new ArrayList<>();
    for (Target target : slotTargets) {
      pulls.add(
          call(target, new WriteRequest.Append(target.writeId, slotOffset(), slotUsedBytes))
              .thenRun(() -> buffer.slots.discharge(target.link.storeId())));
    }
    slot = NO_SLOT;
    slotUsedBytes = 0;
    inFlight.addLast(
        CompletableFuture.allOf(pulls.toArray(CompletableFuture<?>[]::new))
            .thenRun(() -> buffer.slots.giveBack(sent)));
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
      inFlight.addLast(
          call(
              target,
              new WriteRequest.Commit(target.writeId, position, checksum(), table, expected)));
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
    if (slot != NO_SLOT) {
      slotTargets.forEach(target -> buffer.slots.discharge(target.link.storeId()));
      buffer.slots.giveBack(slot);
    }
    if (!committed) {
      sound().forEach(target -> target.link.tell(new WriteRequest.Abort(target.writeId)));
    }
    buffer.users.release();
  }

  private Stream<Target> sound() {
    return targets.stream().filter(target -> target.failure == null);
  }

  private long slotOffset() {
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

  private void awaitAllBut(int calls) throws IOException {
    while (inFlight.size() > calls) {
      RpcConnection.await(inFlight.removeFirst());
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
