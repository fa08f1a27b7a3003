package io.rpmem.hadoop.fs;

import io.rpmem.client.read.FetchException;
import io.rpmem.client.store.ObjectCursor;
import io.rpmem.hadoop.SizedInputStream;
import io.rpmem.store.lifetime.IoWork;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.apache.hadoop.fs.CanUnbuffer;
import org.apache.hadoop.fs.FileRange;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.VectoredReadUtils;

/**
 * Hadoop's ways to read a file. After a seek it fetches little more than is asked for. As the
 * caller reads on, it fetches more at a time, and then keeps one-sided reads running ahead.
 * Thread-safe.
 */
@SuppressWarnings("InputStreamSlowMultibyteRead") // The superclass overrides it.
final class RpmemInputStream extends SizedInputStream implements CanUnbuffer {
  private static final int MIN_FETCH_BYTES = 64 << 10;

  /** After this much without a seek, the stream reads ahead. */
  private static final int SEQUENTIAL_BYTES = 1 << 20;

  /** A read of this size keeps a link busy by itself, and is often all of a column. */
  private static final int LARGE_READ_BYTES = 8 << 20;

  private static final int RANGES_AT_ONCE = 8;

  private final FileRanges file;
  private final FileSystem.Statistics statistics;

  // The buffer holds the bytes before fetchedTo, and a cursor is at that place.
  private ByteBuffer buffer = ByteBuffer.allocate(0);
  private ObjectCursor cursor;
  private long fetchedTo;
  private long bytesSinceSeek;

  RpmemInputStream(FileRanges file, FileSystem.Statistics statistics) {
    super(file.path(), file.length());
    this.file = file;
    this.statistics = statistics;
  }

  @Override
  public synchronized int available() throws IOException {
    requireWithin(position, 0);
    return super.available();
  }

  @Override
  public synchronized int read() throws IOException {
    if (available() == 0) {
      return -1;
    }
    if (!isBuffered()) {
      fetchNext(ByteBuffer.allocate(0));
    }
    statistics.incrementBytesRead(1);
    return Byte.toUnsignedInt(buffer.get(indexOf(position++)));
  }

  @Override
  public synchronized int read(ByteBuffer target) throws IOException {
    if (available() == 0 && target.hasRemaining()) {
      return -1;
    }
    long start = position;
    while (target.hasRemaining() && position < file.length()) {
      if (isBuffered()) {
        int part = (int) Math.min(target.remaining(), fetchedTo - position);
        target.put(buffer.slice(indexOf(position), part));
        position += part;
      } else {
        fetchNext(target);
      }
    }
    statistics.incrementBytesRead(position - start);
    return (int) (position - start);
  }

  private boolean isBuffered() {
    return fetchedTo - buffer.limit() <= position && position < fetchedTo;
  }

  private int indexOf(long buffered) {
    return (int) (buffer.limit() - (fetchedTo - buffered));
  }

  /**
   * Fetches from the position on: into the target if that is large, and otherwise into the buffer.
   */
  private void fetchNext(ByteBuffer target) throws IOException {
    if (position != fetchedTo) {
      stopReadAhead();
      bytesSinceSeek = 0;
    }
    long inBlock = position % file.blockBytes();
    long leftBytes = Math.min(file.blockBytes() - inBlock, file.length() - position);
    // The reader of a split only finishes a record in the next block.
    boolean readsAhead =
        cursor != null
            || (bytesSinceSeek >= SEQUENTIAL_BYTES
                && inBlock > 0
                && target.remaining() < LARGE_READ_BYTES);
    int leastBytes =
        (int)
            Math.min(
                leftBytes,
                readsAhead || inBlock == 0
                    ? MIN_FETCH_BYTES
                    : Math.max(MIN_FETCH_BYTES, Math.min(bytesSinceSeek, SEQUENTIAL_BYTES)));
    buffer.limit(0);
    if (target.remaining() >= leastBytes) {
      int bytes = (int) Math.min(target.remaining(), leftBytes);
      fill(target.slice(target.position(), bytes), readsAhead);
      target.position(target.position() + bytes);
      position += bytes;
    } else {
      if (buffer.capacity() < leastBytes) {
        buffer = ByteBuffer.allocate(leastBytes).limit(0);
      }
      fill(ByteBuffer.wrap(buffer.array(), 0, leastBytes), readsAhead);
      buffer.limit(leastBytes);
    }
  }

  private void fill(ByteBuffer target, boolean readsAhead) throws IOException {
    int bytes = target.remaining();
    if (!readsAhead || !fillFromCursor(target.duplicate())) {
      file.readFully(position, target);
    }
    fetchedTo = position + bytes;
    bytesSinceSeek += bytes;
    if (fetchedTo % file.blockBytes() == 0 || fetchedTo == file.length()) {
      stopReadAhead();
    }
  }

  /** False if it failed. A read of the range alone then waits for the servers, or says why not. */
  private boolean fillFromCursor(ByteBuffer target) throws IOException {
    try {
      cursor = cursor == null ? file.readFrom(position) : cursor;
      cursor.readFully(target);
      return true;
    } catch (IOException e) {
      stopReadAhead();
      if (e instanceof FetchException) {
        return false;
      }
      throw e;
    }
  }

  private void stopReadAhead() {
    if (cursor != null) {
      cursor.close();
      cursor = null;
    }
  }

  @Override
  public int read(long from, byte[] bytes, int offset, int length) throws IOException {
    validatePositionedReadArgs(from, bytes, offset, length);
    return super.read(from, bytes, offset, length);
  }

  @Override
  protected void readRange(long from, ByteBuffer target) throws IOException {
    int bytes = target.remaining();
    file.readFully(from, target);
    statistics.incrementBytesRead(bytes);
  }

  /** Returns at once. Older Hadoops never call it, and lack its types. */
  @Override
  public void readVectored(List<? extends FileRange> ranges, IntFunction<ByteBuffer> allocate)
      throws IOException {
    for (FileRange range : ranges) {
      requireWithin(VectoredReadUtils.validateRangeRequest(range).getOffset(), range.getLength());
    }
    for (int i = 0; i < ranges.size(); i++) {
      FileRange range = ranges.get(i);
      ByteBuffer target = allocate.apply(range.getLength()).limit(range.getLength());
      IoWork<ByteBuffer> read =
          () -> {
            requireWithin(range.getOffset(), range.getLength());
            file.readFully(range.getOffset(), target.duplicate());
            return target;
          };
      CompletableFuture<?> turn =
          i < RANGES_AT_ONCE
              ? CompletableFuture.completedFuture(null)
              : ranges.get(i - RANGES_AT_ONCE).getData();
      range.setData(
          turn.handleAsync((earlier, failure) -> IoWork.inFuture(read), file.mount().transfers));
      // Spark reads a task's input bytes from the statistics of the task's own thread.
      statistics.incrementBytesRead(range.getLength());
    }
  }

  @Override
  public boolean hasCapability(String capability) {
    return List.of(READBYTEBUFFER, PREADBYTEBUFFER, UNBUFFER, VECTOREDIO)
        .contains(capability.toLowerCase(Locale.ROOT));
  }

  @Override
  public synchronized void unbuffer() {
    stopReadAhead();
    buffer = ByteBuffer.allocate(0);
  }

  @Override
  public void close() throws IOException {
    super.close();
    unbuffer();
  }
}
