package io.rpmem.hadoop.cache;

import io.rpmem.hadoop.cache.CachedFile.Target;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.apache.hadoop.fs.ByteBufferPositionedReadable;
import org.apache.hadoop.fs.ByteBufferReadable;
import org.apache.hadoop.fs.FSExceptionMessages;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileRange;
import org.apache.hadoop.fs.StreamCapabilities;

/** Hadoop's ways to read a {@link CachedFile}. Any thread may make positioned reads. */
final class CachingInputStream extends FSInputStream
    implements ByteBufferReadable, ByteBufferPositionedReadable, StreamCapabilities {
  private final CachedFile file;
  private final SourceFile source;
  private long position;
  private volatile boolean closed;

  CachingInputStream(CachedFile file, SourceFile source) {
    this.file = file;
    this.source = source;
  }

  @Override
  public void seek(long target) throws IOException {
    requireWithin(target, 0);
    position = target;
  }

  @Override
  public long getPos() {
    return position;
  }

  @Override
  public boolean seekToNewSource(long target) {
    return false;
  }

  @Override
  public int available() {
    return (int) Math.min(file.length - position, Integer.MAX_VALUE);
  }

  @Override
  public long skip(long bytes) throws IOException {
    long skipped = Math.max(0, Math.min(bytes, file.length - position));
    seek(position + skipped);
    return skipped;
  }

  @Override
  public int read() throws IOException {
    requireWithin(position, 0);
    if (position == file.length) {
      return -1;
    }
    byte value = file.readByte(source, position);
    position++;
    return Byte.toUnsignedInt(value);
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    return read(ByteBuffer.wrap(bytes, offset, length));
  }

  @Override
  public int read(ByteBuffer buffer) throws IOException {
    int bytes = read(position, buffer);
    position += Math.max(bytes, 0);
    return bytes;
  }

  @Override
  public int read(long from, byte[] bytes, int offset, int length) throws IOException {
    return read(from, ByteBuffer.wrap(bytes, offset, length));
  }

  @Override
  public int read(long from, ByteBuffer buffer) throws IOException {
    requireWithin(Math.min(from, file.length), 0);
    int bytes = (int) Math.min(buffer.remaining(), file.length - from);
    if (bytes <= 0) {
      return buffer.hasRemaining() ? -1 : 0;
    }
    file.read(source, List.of(new Target(from, buffer.slice(buffer.position(), bytes))), false);
    buffer.position(buffer.position() + bytes);
    return bytes;
  }

  @Override
  public void readFully(long from, ByteBuffer buffer) throws IOException {
    requireWithin(from, buffer.remaining());
    read(from, buffer);
  }

  /**
   * Returns when all the ranges have been read. Older Hadoops never call it, and lack its types.
   */
  @Override
  public void readVectored(List<? extends FileRange> ranges, IntFunction<ByteBuffer> allocate)
      throws IOException {
    List<Target> targets = new ArrayList<>();
    for (FileRange range : ranges) {
      requireWithin(range.getOffset(), range.getLength());
      ByteBuffer buffer = allocate.apply(range.getLength()).limit(range.getLength());
      targets.add(new Target(range.getOffset(), buffer));
    }
    file.read(source, targets, true);
    for (int i = 0; i < ranges.size(); i++) {
      ranges.get(i).setData(CompletableFuture.completedFuture(targets.get(i).buffer()));
    }
  }

  @Override
  public boolean hasCapability(String capability) {
    return List.of(READBYTEBUFFER, PREADBYTEBUFFER, VECTOREDIO).contains(capability);
  }

  @Override
  public void close() throws IOException {
    closed = true;
    source.close();
  }

  private void requireWithin(long from, int bytes) throws IOException {
    if (closed) {
      throw new IOException(FSExceptionMessages.STREAM_IS_CLOSED);
    } else if (from < 0 || from > file.length - bytes) {
      throw new EOFException(
          "Cannot read %d bytes at %d of %s, which has %d"
              .formatted(bytes, from, file.status.getPath(), file.length));
    }
  }
}
