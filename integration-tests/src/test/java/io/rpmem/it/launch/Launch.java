package io.rpmem.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A process whose output goes to a file. Closing it ends the process and all its children. */
public final class Launch implements AutoCloseable {
  /** Generous, so that a loaded machine fails nothing. Only a hang should reach it. */
  static final Duration DEADLINE = Duration.ofMinutes(8);

  private final Process process;
  private final Path log;

  public Launch(ProcessBuilder builder, Path log) throws IOException {
    this.log = log;
    this.process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  /** Runs a command that must succeed, and returns what it printed. */
  public static String output(ProcessBuilder builder, Path log) throws Exception {
    try (Launch launch = new Launch(builder, log)) {
      assertThat(launch.awaitExit()).as("exit status; see %s", log).isZero();
      return new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
    }
  }

  public int awaitExit() throws InterruptedException {
    assertThat(process.waitFor(DEADLINE.toSeconds(), TimeUnit.SECONDS))
        .as("ended within %s; see %s", DEADLINE, log)
        .isTrue();
    return process.exitValue();
  }

  Process process() {
    return process;
  }

  Path log() {
    return log;
  }

  @Override
  public void close() {
    List<ProcessHandle> family =
        Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList();
    family.forEach(ProcessHandle::destroyForcibly);
    process.onExit().orTimeout(DEADLINE.toSeconds(), TimeUnit.SECONDS).join();
  }
}
