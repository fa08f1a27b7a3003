package io.rpmem.bench.files;

import io.rpmem.store.lifetime.IoWork;
import io.rpmem.testkit.Await;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Writes a file of random megabytes from one thread, and reads it back. */
public final class LargeFile implements Closeable {
  static final int PIECE_BYTES = 1 << 20;

  /** One pass. The CPU is that of this process and of the servers. */
  public record Pass(double bytesPerSecond, double cpuSeconds) {}

  private final FileSystem fs;
  private final Path path;
  private final int pieces;
  private final DoubleSupplier serverCpuSeconds;
  private final byte[] piece = new byte[PIECE_BYTES];

  public LargeFile(
      String uri, Map<String, String> settings, long bytes, DoubleSupplier serverCpuSeconds)
      throws IOException {
    var conf = new Configuration();
    settings.forEach(conf::set);
    this.path = new Path(uri);
    this.fs = FileSystem.newInstance(path.toUri(), conf);
    this.pieces = (int) (bytes / PIECE_BYTES);
    this.serverCpuSeconds = serverCpuSeconds;
    new SplittableRandom(1).nextBytes(piece);
  }

  /** With {@code waits}, each megabyte has reached the servers before the next is written. */
  public Pass write(boolean waits) throws IOException {
    return timed(
        () -> {
          try (FSDataOutputStream out = fs.create(path, false)) {
            for (int number = 0; number < pieces; number++) {
              ByteBuffer.wrap(piece).putInt(0, number).putInt(PIECE_BYTES - Integer.BYTES, number);
              out.write(piece);
              if (waits) {
                out.hflush();
              }
            }
          }
          return null;
        });
  }

  /** The file systems verify their own checksums, so this only checks each megabyte's place. */
  public Pass read() throws IOException {
    ByteBuffer found = ByteBuffer.allocate(PIECE_BYTES);
    return timed(
        () -> {
          try (FSDataInputStream in = fs.open(path)) {
            for (int number = 0; number < pieces; number++) {
              in.readFully(found.array());
              if (found.getInt(0) != number
                  || found.getInt(PIECE_BYTES - Integer.BYTES) != number) {
                throw new IOException("Megabyte %d of %s is wrong".formatted(number, path));
              }
            }
          }
          return null;
        });
  }

  /** Waits, because both file systems free the space later. */
  public void delete() throws IOException, InterruptedException {
    fs.delete(path, false);
    Await.until(
        "the file's space is free",
        () -> fs.getStatus().getUsed() < (long) pieces * PIECE_BYTES / 16);
  }

  private Pass timed(IoWork<Void> work) throws IOException {
    double cpuBefore = cpuSeconds();
    long start = System.nanoTime();
    work.run();
    return new Pass(
        (double) pieces * PIECE_BYTES * 1e9 / (System.nanoTime() - start),
        cpuSeconds() - cpuBefore);
  }

  private double cpuSeconds() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9
        + serverCpuSeconds.getAsDouble();
  }

  @Override
  public void close() throws IOException {
    fs.close();
  }
}
