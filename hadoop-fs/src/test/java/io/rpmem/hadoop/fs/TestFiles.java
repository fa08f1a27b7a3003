package io.rpmem.hadoop.fs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Files whose bytes follow from a seed, in blocks of a megabyte. */
final class TestFiles {
  private TestFiles() {}

  static byte[] bytes(long seed, int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }

  static FSDataOutputStream openForWrite(FileSystem fs, String path, boolean overwrite)
      throws IOException {
    return fs.create(new Path(path), overwrite, 4096, (short) 1, FilePool.MIB);
  }

  static void write(FileSystem fs, String path, byte[] bytes) throws IOException {
    try (FSDataOutputStream out = openForWrite(fs, path, true)) {
      out.write(bytes);
    }
  }

  static byte[] read(FileSystem fs, String path) throws IOException {
    try (FSDataInputStream in = fs.open(new Path(path))) {
      return in.readAllBytes();
    }
  }

  static void assertHolds(FileSystem fs, String path, byte[] expected) throws IOException {
    assertThat(Arrays.mismatch(read(fs, path), expected))
        .as("where %s differs", path)
        .isEqualTo(-1);
  }

  static List<String> names(FileSystem fs, String path) throws IOException {
    return Stream.of(fs.listStatus(new Path(path)))
        .map(status -> status.getPath().getName())
        .toList();
  }
}
