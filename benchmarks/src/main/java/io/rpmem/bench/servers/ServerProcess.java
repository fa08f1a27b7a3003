package io.rpmem.bench.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.FileUtils;

/** An {@code rpmem server} with a pool on tmpfs, which is removed with it. */
public final class ServerProcess implements AutoCloseable {
  private static final Pattern READY = Pattern.compile("ready at (\\S+): ");
  private static final int STOP_SECONDS = 30;

  private final Path poolDir = Files.createTempDirectory(Path.of("/dev/shm"), "bench-pool");
  private final Process process;
  private final String address;

  /** {@code launcher} is a command that the server's is appended to. */
  public ServerProcess(
      List<String> launcher, Path dist, Path scratch, String host, long poolBytes, String... flags)
      throws IOException {
    Path log = Files.createTempFile(scratch.getParent(), "server", ".log");
    List<String> command = new ArrayList<>(launcher);
    command.addAll(
        List.of(dist.resolve("bin/rpmem").toString(), "server", "--host", host, "--port", "0"));
    command.addAll(
        List.of("--pool-dir", poolDir.toString(), "--pool-size", (poolBytes >> 20) + "m"));
    command.addAll(List.of("--overflow-dir", scratch.toString()));
    command.addAll(List.of(flags));
    process = new ProcessBuilder(command).redirectError(log.toFile()).start();
    // A pool on tmpfs would hold its memory until the next reboot.
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    Matcher ready = READY.matcher(String.valueOf(process.inputReader(UTF_8).readLine()));
    if (!ready.find()) {
      close();
      throw new IOException("A server did not start. Its log is " + log);
    }
    address = ready.group(1);
  }

  public String address() {
    return address;
  }

  long pid() {
    return process.pid();
  }

  public double cpuSeconds() {
    return process.info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
  }

  @Override
  public void close() {
    process.destroy();
    process
        .onExit()
        .completeOnTimeout(process, STOP_SECONDS, TimeUnit.SECONDS)
        .join()
        .destroyForcibly();
    FileUtils.deleteQuietly(poolDir.toFile());
  }
}
