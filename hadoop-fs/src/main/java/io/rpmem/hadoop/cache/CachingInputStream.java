package io.rpmem.hadoop.cache;

import io.rpmem.hadoop.SizedInputStream;
import io.rpmem.hadoop.cache.CachedFile.Target;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.apache.hadoop.fs.FileRange;

/** Hadoop's ways to read a {@link CachedFile}. Any thread may make positioned reads. */
@SuppressWarnings("InputStreamSlowMultibyteRead") // The superclass overrides it.
final class CachingInputStream extends SizedInputStream {
  private final CachedFile file;
  private final SourceFile source;

  CachingInputStream(CachedFile file, SourceFile source) {
    super(file.status.getPath(), file.length);
    this.file = file;
    this.source = source;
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
  public int read(ByteBuffer buffer) throws IOException {
    int bytes = read(position, buffer);
    position += Math.max(bytes, 0);
    return bytes;
  }

  @Override
  protected void readRange(long from, ByteBuffer target) throws IOException {
    file.read(source, List.of(new Target(from, target)), false);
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
    super.close();
    source.close();
  }
}
