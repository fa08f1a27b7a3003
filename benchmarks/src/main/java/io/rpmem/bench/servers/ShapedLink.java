package io.rpmem.bench.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;

/** A network namespace of our own, which sends to this one at a limited rate. Needs root. */
public final class ShapedLink implements AutoCloseable {
  final long bitsPerSecond;
  private final long pid = ProcessHandle.current().pid();
  private final String name = "rpmb" + pid;

  /** In the range that is set aside for benchmarks (RFC 2544). */
  private final String subnet = "198.19." + pid % 256 + ".";

  public ShapedLink(long bitsPerSecond) throws IOException {
    this.bitsPerSecond = bitsPerSecond;
    run("ip netns add " + name);
    try {
      run("ip link add %s type veth peer name far netns %s".formatted(name, name));
      run("ip address add %s/30 dev %s".formatted(nearHost(), name));
      run("ip link set %s up".formatted(name));
      run("ip -n %s address add %s/30 dev far".formatted(name, farHost()));
      run("ip -n %s link set far up".formatted(name));
      run("tc -n %s qdisc add dev far %s".formatted(name, limit()));
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  /** Limits what is sent to the far end too. */
  public void limitBothWays() throws IOException {
    run("tc qdisc add dev %s %s".formatted(name, limit()));
  }

  private String limit() {
    return "root tbf rate %dbit burst 1mb latency 20ms".formatted(bitsPerSecond);
  }

  String nearHost() {
    return subnet + 1;
  }

  String farHost() {
    return subnet + 2;
  }

  /** A command that runs its arguments at the far end. */
  List<String> launcher() {
    return List.of("ip", "netns", "exec", name);
  }

  @Override
  public void close() throws IOException {
    // The kernel removes a namespace's devices only some time after the namespace.
    try {
      run("ip link delete " + name);
    } finally {
      run("ip netns delete " + name);
    }
  }

  private static void run(String command) throws IOException {
    Process process = new ProcessBuilder(command.split(" ", -1)).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(command + ": " + output);
    }
  }
}
