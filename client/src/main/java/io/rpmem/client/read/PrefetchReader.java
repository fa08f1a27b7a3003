package io.rpmem.client.read;

import io.rpmem.format.ObjectId;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Reads the objects of a {@link RangeStore}. It locates many objects ahead, cuts their ranges into
 * chunks, and keeps as many of those on their way as the store allows.
 */
final class PrefetchReader implements SourceReader {
  /** Small blocks cost a request each, and so need many at once. */
  private static final int OBJECTS_AHEAD = 32;

  private static final int CHUNKS_AHEAD = 8;
  private static final int MIN_CHUNK_BYTES = 128 << 10;

  /** What the fetch wants of one object: the ranges of each chunk that has not been asked for. */
  private record Plan(long objectBytes, Deque<long[]> chunks) {}

  private record PendingObject(
      int index, CompletableFuture<long[]> located, CompletableFuture<Plan> plan) {}

  private record PendingChunk(int index, ByteBuffer bytes, CompletableFuture<?> arrival) {}

  private final Fetch fetch;
  private final Fetch.Part part;
  private final RangeStore store;
  private final int chunkBytes;
  private final Deque<PendingObject> objects = new ArrayDeque<>();
  private final Deque<PendingChunk> chunks = new ArrayDeque<>();
  private final Deque<ByteBuffer> spare = new ArrayDeque<>();
  private int index;
  private int nextToLocate;
  private long heldBytes;
  private volatile long waitNanos;
  private volatile Future<?> awaited;
  private volatile boolean woken;

  /** Starts to read ahead. */
  PrefetchReader(Fetch fetch, Fetch.Part part, RangeStore store) {
    this.fetch = fetch;
    this.part = part;
    this.store = store;
    this.chunkBytes = Math.max(MIN_CHUNK_BYTES, store.readAheadBytes() / CHUNKS_AHEAD);
    readAhead();
  }

  /** Parts are read one after the other, as they all have the same store. */
  @Override
  public boolean isReady() {
    return true;
  }

  @Override
  public long open(int next) throws IOException {
    index = next;
    dropBefore(next);
    readAhead();
    long objectBytes = await(objects.getFirst().plan).objectBytes;
    readAhead();
    return objectBytes;
  }

  @Override
  public ReadPath path() {
    return ReadPath.FILE_SYSTEM;
  }

  @Override
  public void read(byte[] target, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      ByteBuffer bytes = chunks.getFirst().bytes;
      if (bytes.position() == 0) {
        await(chunks.getFirst().arrival);
      }
      int some = Math.min(length - done, bytes.remaining());
      bytes.get(target, offset + done, some);
      done += some;
      if (!bytes.hasRemaining()) {
        heldBytes -= chunks.removeFirst().bytes.capacity();
        if (bytes.capacity() == chunkBytes) {
          spare.push(bytes);
        }
        readAhead();
      }
    }
    fetch.fileSystemBytes += length;
  }

  /** Such a store checks its own transfers, and chooses among its own replicas. */
  @Override
  public void reread(long bytes, IOException damage) throws IOException {
    throw part.damaged(index, damage);
  }

  @Override
  public long waitNanos() {
    return waitNanos;
  }

  @Override
  public void wake() {
    woken = true;
    Future<?> waitedFor = awaited;
    if (waitedFor != null) {
      waitedFor.cancel(false);
    }
  }

  @Override
  public void close() {
    wake();
    dropBefore(Integer.MAX_VALUE);
    spare.clear();
  }

  /** A request that is cancelled before its turn is never made. */
  private void dropBefore(int firstKept) {
    while (!objects.isEmpty() && objects.getFirst().index < firstKept) {
      objects.removeFirst().located.cancel(false);
    }
    while (!chunks.isEmpty() && chunks.getFirst().index < firstKept) {
      PendingChunk skipped = chunks.removeFirst();
      skipped.arrival.cancel(false);
      heldBytes -= skipped.bytes.capacity();
    }
  }

  @SuppressWarnings("ByteBufferBackingArray") // Each buffer is all of its array.
  private void readAhead() {
    Fetch.Query query = fetch.query;
    for (; objects.size() < OBJECTS_AHEAD && nextToLocate < part.numbers.length; nextToLocate++) {
      var located = store.locate(idAt(nextToLocate), query.startPartition(), query.endPartition());
      objects.addLast(new PendingObject(nextToLocate, located, located.thenApply(this::plan)));
    }
    for (PendingObject object : objects) {
      if (!object.plan.isDone() || object.plan.isCompletedExceptionally()) {
        return;
      }
      for (Deque<long[]> unasked = object.plan.join().chunks; !unasked.isEmpty(); ) {
        if (heldBytes >= store.readAheadBytes()) {
          return;
        }
        long[] ranges = unasked.removeFirst();
        ByteBuffer bytes = allocate((int) bytesOf(ranges));
        heldBytes += bytes.capacity();
        chunks.addLast(
            new PendingChunk(
                object.index, bytes, store.read(idAt(object.index), ranges, bytes.array())));
      }
    }
  }

  private ByteBuffer allocate(int bytes) {
    if (bytes < chunkBytes / 4) {
      return ByteBuffer.allocate(bytes);
    }
    return (spare.isEmpty() ? ByteBuffer.allocate(chunkBytes) : spare.pop()).clear().limit(bytes);
  }

  /** Any thread. */
  private Plan plan(long[] ranges) {
    Deque<long[]> planned = new ArrayDeque<>();
    LongStream.Builder chunk = LongStream.builder();
    long roomBytes = chunkBytes;
    long passedBytes = 0;
    for (int at = 0; at < ranges.length; at += 2) {
      long bytes = ranges[at + 1] - ranges[at];
      long start = ranges[at] + Math.min(bytes, Math.max(0, fetch.query.fromByte() - passedBytes));
      long end = ranges[at] + Math.min(bytes, Math.max(0, fetch.query.toByte() - passedBytes));
      passedBytes += bytes;
      while (start < end) {
        // A range that fits a chunk is not split, which would cost another request.
        if (roomBytes < Math.min(end - start, chunkBytes)) {
          planned.addLast(chunk.build().toArray());
          chunk = LongStream.builder();
          roomBytes = chunkBytes;
        }
        long some = Math.min(end - start, roomBytes);
        chunk.add(start).add(start + some);
        start += some;
        roomBytes -= some;
      }
    }
    if (roomBytes < chunkBytes) {
      planned.addLast(chunk.build().toArray());
    }
    return new Plan(passedBytes, planned);
  }

  private static long bytesOf(long[] ranges) {
    return IntStream.range(0, ranges.length / 2)
        .mapToLong(i -> ranges[2 * i + 1] - ranges[2 * i])
        .sum();
  }

  private ObjectId idAt(int position) {
    return fetch.query.group().object(part.numbers[position]);
  }

  /** Has no timer of its own: the store's client has its timeouts and retries. */
  private <T> T await(CompletableFuture<T> request) throws IOException {
    awaited = request;
    if (woken) {
      request.cancel(false);
    }
    long start = System.nanoTime();
    try {
      return request.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for a read");
    } catch (CancellationException e) {
      throw new IOException("The fetch has been closed", e);
    } catch (ExecutionException e) {
      throw part.failure(index, e.getCause().toString(), e.getCause());
    } finally {
      long total = waitNanos + System.nanoTime() - start;
      waitNanos = total;
    }
  }
}
