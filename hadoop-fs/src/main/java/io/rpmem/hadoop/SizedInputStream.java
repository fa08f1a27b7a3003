package io.rpmem.hadoop;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.fs.ByteBufferPositionedReadable;
import org.apache.hadoop.fs.ByteBufferReadable;
import org.apache.hadoop.fs.FSExceptionMessages;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;

/** Seeks, positioned reads and bounds in a file of a known length. */
public abstract class SizedInputStream extends FSInputStream
    implements ByteBufferReadable, ByteBufferPositionedReadable, StreamCapabilities {
  protected long position;

  private final Path path;
  private final long length;
  private volatile boolean closed;

  protected SizedInputStream(Path path, long length) {
    this.path = path;
    this.length = length;
  }

  /** Fills the target from a range that lies within the file. Any thread. */
  protected abstract void readRange(long from, ByteBuffer target) throws IOException;

  @Override
  public synchronized void seek(long target) throws IOException {
    requireWithin(target, 0);
    position = target;
  }

  @Override
  public synchronized long getPos() {
    return position;
  }

  @Override
  public boolean seekToNewSource(long target) {
    return false;
  }

  @Override
  public synchronized int available() throws IOException {
    return (int) Math.min(length - position, Integer.MAX_VALUE);
  }

  @Override
  public synchronized long skip(long bytes) throws IOException {
    long skipped = Math.max(0, Math.min(bytes, length - position));
    seek(position + skipped);
    return skipped;
  }

  @Override
  public int read(byte[] bytes, int offset, int count) throws IOException {
    return read(ByteBuffer.wrap(bytes, offset, count));
  }

  @Override
  public int read(long from, byte[] bytes, int offset, int count) throws IOException {
    return read(from, ByteBuffer.wrap(bytes, offset, count));
  }

  @Override
  public int read(long from, ByteBuffer target) throws IOException {
    requireWithin(Math.min(from, length), 0);
    int bytes = (int) Math.min(target.remaining(), length - from);
    if (bytes <= 0) {
      return target.hasRemaining() ? -1 : 0;
    }
    readRange(from, target.slice(target.position(), bytes));
    target.position(target.position() + bytes);
    return bytes;
  }

  @Override
  public void readFully(long from, ByteBuffer target) throws IOException {
    requireWithin(from, target.remaining());
    read(from, target);
  }

  @Override
  public void close() throws IOException {
    closed = true;
  }

  protected final void requireWithin(long from, int bytes) throws IOException {
    if (closed) {
      throw new IOException(FSExceptionMessages.STREAM_IS_CLOSED);
    } else if (from < 0 || from > length - bytes) {
      throw new EOFException(
          "Cannot read %d bytes at %d of %s, which has %d".formatted(bytes, from, path, length));
    }
  }
}
