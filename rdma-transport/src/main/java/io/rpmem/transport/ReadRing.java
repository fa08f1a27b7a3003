package io.rpmem.transport;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/**
 * One bounded, registered buffer, cut into slots that any number of streams share. Thread-safe.
 *
 * <p>A slot is only a cache: a one-sided read can be repeated. So a stream that needs a slot takes
 * a landed one from another stream, and no number of idle streams can block a reader. A slot with a
 * read in flight is never taken, but that read ends by the client's deadline, and read-ahead from
 * one peer may fill only half the ring, so a frozen peer does not hold up the others.
 */
public final class ReadRing implements AutoCloseable {

  private static final int MIN_SLOT_BYTES = 64 << 10;
  private static final int MAX_SLOT_BYTES = 1 << 20;
  private static final int MIN_SLOTS = 4;
  private static final int WANTED_SLOTS = 64;
  static final long MIN_BYTES = MIN_SLOTS * MIN_SLOT_BYTES;

  /** How far a stream that is being read may run ahead, however many others wait. */
  private static final int MIN_WINDOW = 4;

  /** Guards the fields below and those of every stream and chunk. */
  final ReentrantLock lock = new ReentrantLock();

  final int slotBytes;
  private final int slots;
  private final RegionClient client;
  private final LocalBuffer buffer;

  /** A stack, so that a light load stays in the CPU's cache and leaves most pages untouched. */
  final Deque<Integer> free = new ArrayDeque<>();

  private final Map<Peer, Integer> inFlight = new HashMap<>();
  private final Set<ReadStream> open = new LinkedHashSet<>();
  private final Set<ReadStream> unfinished = new LinkedHashSet<>();

  /** The streams that have slots, the one that was longest without a new slot first. */
  private final Set<ReadStream> holders = new LinkedHashSet<>();

  /** The streams that could not start reading ahead, in order of arrival. */
  private final Set<ReadStream> waitingForSlot = new LinkedHashSet<>();

  private boolean closed;

  private ReadRing(RegionClient client, int slots, int slotBytes) throws IOException {
    this.client = client;
    this.slots = slots;
    this.slotBytes = slotBytes;
    this.buffer = client.allocate((long) slots * slotBytes);
    for (int slot = 0; slot < slots; slot++) {
      free.addLast(slot);
    }
  }

  /** Opens a ring of at most {@code size} bytes. */
  public static ReadRing open(RegionClient client, long size) throws IOException {
    if (size < MIN_BYTES || size > 64L << 30) {
      throw new IOException("A read ring holds from 256 KiB to 64 GiB, not " + size + " bytes");
    }
    long slotBytes =
        Math.max(MIN_SLOT_BYTES, Math.min(MAX_SLOT_BYTES, Long.highestOneBit(size / WANTED_SLOTS)));
    ReadRing ring = new ReadRing(client, (int) (size / slotBytes), (int) slotBytes);
    client.adopt(ring);
    return ring;
  }

  /** Whether more of the peer's reads are in flight than one stream that is being read needs. */
  boolean isBusyWith(Peer peer) {
    lock.lock();
    try {
      return inFlight.getOrDefault(peer, 0) > MIN_WINDOW;
    } finally {
      lock.unlock();
    }
  }

  /** Reads past the slots. It counts as one of the peer's reads in flight. */
  CompletableFuture<Void> readInto(Peer peer, Extents extents, long address) {
    var read = new CompletableFuture<Void>();
    Consumer<IOException> onEnd =
        failure -> {
          countLocked(peer, -1);
          if (failure == null) {
            read.complete(null);
          } else {
            read.completeExceptionally(failure);
          }
        };
    countLocked(peer, 1);
    try {
      client.startUnregistered(peer, extents, address, onEnd);
    } catch (IOException e) {
      onEnd.accept(e);
    }
    return read;
  }

  private void countLocked(Peer peer, int change) {
    lock.lock();
    try {
      inFlight.merge(peer, change, (count, more) -> count + more == 0 ? null : count + more);
    } finally {
      lock.unlock();
    }
  }

  public long bytes() {
    return buffer.bytes();
  }

  /** A stream of a closed ring fails when it is read. */
  public ReadStream openStream() {
    ReadStream stream = new ReadStream(this);
    lock.lock();
    try {
      if (closed) {
        stream.closed = true;
      } else {
        open.add(stream);
      }
    } finally {
      lock.unlock();
    }
    return stream;
  }

  /** Closes every stream. When this returns, no thread is copying out of the ring. */
  @Override
  public void close() {
    List<ReadStream> streams;
    lock.lock();
    try {
      closed = true;
      streams = List.copyOf(open);
    } finally {
      lock.unlock();
    }
    streams.forEach(ReadStream::close);
  }

  // The rest needs the lock.

  long address(Chunk chunk) {
    return buffer.address() + (long) chunk.slot * slotBytes;
  }

  /** Starts as many of the stream's reads as it is entitled to. */
  void fill(ReadStream stream, boolean readerWaits) {
    if (stream.closed || (stream.planned.isEmpty() && stream.started.isEmpty())) {
      unfinished.remove(stream);
      return;
    }
    unfinished.add(stream);
    int share = Math.max(1, Math.min(slots / 2, (slots - reserve()) / unfinished.size()));
    int readersShare = Math.max(share, Math.min(MIN_WINDOW, slots / 2));
    while (!stream.planned.isEmpty() && stream.planned.getFirst().failure == null) {
      boolean granted;
      if (readerWaits && stream.started.isEmpty()) {
        granted = !free.isEmpty() || evict(stream, 0);
      } else if (inFlight.getOrDefault(stream.planned.getFirst().peer, 0) >= slots / 2) {
        granted = false;
      } else if (stream.beingRead) {
        granted =
            stream.started.size() < readersShare
                && (!free.isEmpty() || evict(stream, readersShare));
      } else {
        granted = stream.started.size() < share && free.size() > reserve();
      }
      if (!granted) {
        if (stream.started.isEmpty()) {
          waitingForSlot.add(stream);
        }
        return;
      }
      post(stream, stream.planned.removeFirst());
    }
  }

  /** The slots that are kept from streams that nobody reads yet. */
  private int reserve() {
    return slots / 4;
  }

  /** Gives back the slot of the stream's first chunk, which has been consumed, and reads on. */
  void advance(ReadStream stream) {
    release(stream.started.removeFirst());
    if (stream.started.isEmpty()) {
      holders.remove(stream);
    }
    fill(stream, false);
    fillWaiting();
  }

  /** Takes back a closed stream's slots. */
  void forget(ReadStream stream) {
    abandonFrom(stream, stream.started.peekFirst());
    stream.planned.clear();
    open.remove(stream);
    unfinished.remove(stream);
    waitingForSlot.remove(stream);
    fillWaiting();
  }

  private void fillWaiting() {
    for (int left = waitingForSlot.size(); left > 0 && free.size() > reserve(); left--) {
      Iterator<ReadStream> first = waitingForSlot.iterator();
      ReadStream stream = first.next();
      first.remove();
      fill(stream, false);
    }
  }

  private void post(ReadStream stream, Chunk chunk) {
    stream.started.addLast(chunk);
    holders.remove(stream);
    holders.add(stream);
    chunk.slot = free.pop();
    chunk.inFlight = true;
    inFlight.merge(chunk.peer, 1, Integer::sum);
    try {
      long offset = (long) chunk.slot * slotBytes;
      client.start(chunk.peer, false, chunk.extents, buffer, offset, e -> ended(stream, chunk, e));
    } catch (IOException e) {
      settle(stream, chunk, e);
    }
  }

  private void ended(ReadStream stream, Chunk chunk, IOException failure) {
    lock.lock();
    try {
      settle(stream, chunk, failure);
      fillWaiting();
    } finally {
      lock.unlock();
    }
  }

  private void settle(ReadStream stream, Chunk chunk, IOException failure) {
    chunk.inFlight = false;
    chunk.failure = failure;
    inFlight.compute(chunk.peer, (peer, count) -> count == 1 ? null : count - 1);
    if (chunk.abandoned) {
      release(chunk);
      return;
    }
    if (stream.started.getFirst() == chunk) {
      stream.arrival.signal();
    }
    if (failure != null) {
      // The reader will stop at this chunk, so nothing from here on needs a slot.
      abandonFrom(stream, chunk);
      stream.planned.addFirst(chunk);
    }
  }

  /** Frees the slots of a chunk and of those after it. One in flight follows when its read ends. */
  private void abandonFrom(ReadStream stream, Chunk first) {
    while (!stream.started.isEmpty()) {
      Chunk last = stream.started.removeLast();
      last.abandoned = true;
      if (!last.inFlight) {
        release(last);
      }
      if (last == first) {
        break;
      }
    }
    if (stream.started.isEmpty()) {
      holders.remove(stream);
    }
  }

  /** Frees one slot of the stream that has most, if that is more than {@code keep}. */
  private boolean evict(ReadStream needy, int keep) {
    ReadStream victim = null;
    int most = keep;
    for (ReadStream holder : holders) {
      if (holder != needy && holder.started.size() > most && holder.canGiveSlot()) {
        victim = holder;
        most = holder.started.size();
      }
    }
    Chunk chunk = victim == null ? null : victim.giveSlot();
    if (chunk == null) {
      return false;
    }
    release(chunk);
    if (victim.started.isEmpty()) {
      holders.remove(victim);
    }
    return true;
  }

  private void release(Chunk chunk) {
    free.push(chunk.slot);
  }
}
