package io.rpmem.it.soak;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Cleans up after the soak, however it ended. */
final class Leftovers {
  /** Logs, and the class archive that makes the next run start sooner. */
  private static final Pattern KEPT = Pattern.compile(".*(\\.log|/stderr|\\.jsa)");

  private Leftovers() {}

  static void remove(Path runs) {
    List<ProcessHandle> started = ProcessHandle.current().descendants().toList();
    started.forEach(ProcessHandle::destroyForcibly);
    CompletableFuture.allOf(
            started.stream().map(ProcessHandle::onExit).toArray(CompletableFuture<?>[]::new))
        .completeOnTimeout(null, 10, TimeUnit.SECONDS)
        .join();
    try (Stream<Path> paths = Files.walk(runs)) {
      // A folder that still holds a log stays.
      paths
          .filter(path -> !KEPT.matcher(path.toString()).matches())
          .sorted(Comparator.reverseOrder())
          .forEach(path -> path.toFile().delete());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
