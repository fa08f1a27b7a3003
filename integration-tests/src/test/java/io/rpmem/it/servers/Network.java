package io.rpmem.it.servers;

import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * Hosts that are network namespaces, each joined by a veth pair to a bridge in this one. Names and
 * the subnet come from the process id, so runs can share a machine.
 */
public final class Network {
  private final long pid = ProcessHandle.current().pid();
  private final String bridge = "rp" + pid + "b";
  private final Deque<String> undo = new ArrayDeque<>();

  /** Skips the test if namespaces are not allowed. */
  public Network(int hosts) throws InterruptedException {
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    try {
      make("link add %s type bridge".formatted(bridge), "link delete " + bridge);
      ip("address add %s/29 dev %s".formatted(ip(1), bridge));
      ip("link set %s up".formatted(bridge));
      for (int host = 0; host < hosts; host++) {
        addHost(host);
      }
    } catch (IOException e) {
      close();
      abort("Cannot make network namespaces here: " + e.getMessage());
    }
  }

  private void addHost(int host) throws IOException, InterruptedException {
    String name = name(host);
    make("netns add " + name, "netns delete " + name);
    make(
        "link add %s type veth peer name eth0 netns %s".formatted(name, name),
        "link delete " + name);
    ip("link set %s master %s up".formatted(name, bridge));
    ip("-n %s address add %s/29 dev eth0".formatted(name, address(host)));
    ip("-n %s link set eth0 up".formatted(name));
    ip("-n %s link set lo up".formatted(name));
  }

  /** The name of both a host's namespace and this end of its link. */
  private String name(int host) {
    return "rp" + pid + "h" + host;
  }

  /** An address in 198.18.0.0/16, which is set aside for tests of networks. */
  private String ip(int offset) {
    long number = pid % 8192 * 8 + offset;
    return "198.18." + number / 256 + "." + number % 256;
  }

  public String subnet() {
    return ip(0) + "/29";
  }

  public String address(int host) {
    return ip(2 + host);
  }

  /** The command that runs another on a host. */
  public List<String> on(int host) {
    return List.of("ip", "netns", "exec", name(host));
  }

  /** Takes the link off the bridge, so that both sides' packets vanish and neither is told. */
  public void cut(int host) throws IOException, InterruptedException {
    ip("link set %s nomaster".formatted(name(host)));
  }

  public void mend(int host) throws IOException, InterruptedException {
    ip("link set %s master %s".formatted(name(host), bridge));
  }

  /** The kernel's count of the bytes that have crossed a host's link, in both directions. */
  public long traffic(int host) throws IOException {
    Path counters = Path.of("/sys/class/net", name(host), "statistics");
    return Long.parseLong(Files.readString(counters.resolve("rx_bytes")).strip())
        + Long.parseLong(Files.readString(counters.resolve("tx_bytes")).strip());
  }

  private void make(String command, String opposite) throws IOException, InterruptedException {
    ip(command);
    undo.push(opposite);
  }

  private static void ip(String arguments) throws IOException, InterruptedException {
    Process ip =
        new ProcessBuilder(("ip " + arguments).split(" ")).redirectErrorStream(true).start();
    String output = new String(ip.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (ip.waitFor() != 0) {
      throw new IOException("ip " + arguments + ": " + output);
    }
  }

  public synchronized void close() {
    try {
      while (!undo.isEmpty()) {
        ip(undo.pop());
      }
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException("Still to be undone with ip: " + undo, e);
    }
  }
}
