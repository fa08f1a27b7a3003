package io.rpmem.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Reads what the kernel says of this process in {@code /proc/self}. */
final class ProcessStatus {
  private ProcessStatus() {}

  static Optional<String> field(String name) {
    return lineAfter("status", name + ":");
  }

  /** The rest of the first line of a file that starts with {@code prefix}, blanks aside. */
  static Optional<String> lineAfter(String file, String prefix) {
    try {
      return Files.readAllLines(Path.of("/proc/self", file), ISO_8859_1).stream()
          .map(String::strip)
          .filter(line -> line.startsWith(prefix))
          .map(line -> line.substring(prefix.length()).strip())
          .findFirst();
    } catch (IOException notOffered) {
      return Optional.empty();
    }
  }
}
