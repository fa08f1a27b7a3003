package io.rpmem.it.servers;

import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.it.driver.Await;
import io.rpmem.it.driver.Executor;
import io.rpmem.it.launch.SparkInstall;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** A JVM that listens on a port, and can be ended and started again. Its runs share one log. */
public class Service {
  private final ProcessBuilder command;
  private final String host;
  private final int port;
  private final Path log;
  private Process process;

  Service(List<String> arguments, String host, int port, Path log) {
    this.host = host;
    this.port = port;
    this.log = log;
    List<String> line = new ArrayList<>(List.of("setpriv", "--pdeathsig", "KILL"));
    line.addAll(arguments);
    command = quick(line).redirectErrorStream(true).redirectOutput(Redirect.appendTo(log.toFile()));
  }

  static ProcessBuilder quick(List<String> line) {
    var builder = new ProcessBuilder(line);
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("JAVA_TOOL_OPTIONS", SparkInstall.QUICK_START);
    return builder;
  }

  /** Below the kernel's own range, so that no connection takes it while its service is down. */
  static int freePort() {
    return ThreadLocalRandom.current()
        .ints(100, 10_000, 30_000)
        .filter(Service::isFree)
        .findFirst()
        .orElseThrow();
  }

  public static boolean isFree(int port) {
    try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException taken) {
      return false;
    }
  }

  public String address() {
    return host + ":" + port;
  }

  public long pid() {
    return process.pid();
  }

  public Path log() {
    return log;
  }

  public boolean isRunning() {
    return process != null && process.isAlive();
  }

  /** Returns once it accepts connections. Does not start a second process. */
  public void start() throws Exception {
    spawn();
    Await.passing(
        () -> {
          if (!isRunning()) {
            throw new IllegalStateException("It did not start. Log: " + log);
          }
          assertThat(accepts()).as("%s listens; see %s", address(), log).isTrue();
        });
  }

  void spawn() throws IOException {
    if (!isRunning()) {
      process = command.start();
    }
  }

  /** Whether a connection can be made within half a second. */
  public boolean accepts() {
    try (var socket = new Socket()) {
      socket.connect(new InetSocketAddress(host, port), 500);
      return true;
    } catch (IOException refused) {
      return false;
    }
  }

  public void signal(String signal) throws Exception {
    Executor.signal(process.pid(), signal);
  }

  /** Ends it with SIGTERM. */
  public void stop() throws InterruptedException {
    process.destroy();
    awaitExit();
  }

  /** Ends it with SIGKILL. */
  public void kill() throws InterruptedException {
    if (process != null) {
      process.destroyForcibly();
      awaitExit();
    }
  }

  private void awaitExit() throws InterruptedException {
    assertThat(process.waitFor(1, TimeUnit.MINUTES)).as("ended; see %s", log).isTrue();
  }
}
