package io.rpmem.testkit;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Copies and removes the folders of tests. */
public final class Folders {
  private Folders() {}

  /** Either may lie in an archive. */
  public static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> paths = Files.walk(from)) {
      for (Path path : paths.filter(Files::isRegularFile).toList()) {
        Path copy = to.resolve(from.relativize(path).toString());
        Files.createDirectories(copy.getParent());
        Files.copy(path, copy);
      }
    }
  }

  /** Follows no link. What is gone already is no error, since shutdown hooks may race for it. */
  public static void delete(Path path) {
    File[] entries =
        Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS) ? path.toFile().listFiles() : null;
    if (entries != null) {
      for (File entry : entries) {
        delete(entry.toPath());
      }
    }
    if (!path.toFile().delete() && Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
      throw new IllegalStateException("Cannot delete " + path);
    }
  }
}
