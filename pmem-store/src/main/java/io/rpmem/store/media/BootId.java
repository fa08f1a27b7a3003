package io.rpmem.store.media;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** Two processes share a page cache exactly when they share a kernel, whatever their names. */
public final class BootId {
  private static final Path FILE = Path.of("/proc/sys/kernel/random/boot_id");

  private BootId() {}

  public static UUID read() throws IOException {
    if (!Files.isReadable(FILE)) {
      throw new IOException(
          "Cannot read " + FILE + ". Set spark.shuffle.rpmem.sameHostMapping to false.");
    }
    return UUID.fromString(Files.readAllLines(FILE).get(0));
  }
}
