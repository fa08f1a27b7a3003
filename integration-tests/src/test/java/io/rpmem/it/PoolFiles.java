package io.rpmem.it;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Looks at pool files from outside, as plain bytes. */
final class PoolFiles {
  private PoolFiles() {}

  /** Flips one bit in each occurrence of the bytes, and returns how many there were. */
  static int damage(List<Path> pools, byte[] bytes) throws IOException {
    int found = 0;
    for (Path pool : pools) {
      try (RandomAccessFile file = new RandomAccessFile(pool.toFile(), "rw")) {
        for (int offset : find(pool, bytes)) {
          file.seek(offset);
          file.write(bytes[0] ^ 1);
          found++;
        }
      }
    }
    return found;
  }

  static List<Integer> find(Path pool, byte[] bytes) throws IOException {
    String content = Files.readString(pool, StandardCharsets.ISO_8859_1);
    String wanted = new String(bytes, StandardCharsets.ISO_8859_1);
    List<Integer> offsets = new ArrayList<>();
    for (int at = content.indexOf(wanted); at >= 0; at = content.indexOf(wanted, at + 1)) {
      offsets.add(at);
    }
    return offsets;
  }
}
