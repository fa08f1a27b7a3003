package io.rpmem.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * Hosts that are network namespaces, each joined to this one by a veth pair. Several meet on a
 * bridge. Names and the subnet come from the process id, so runs can share a machine.
 */
public final class Network implements AutoCloseable {
  private final long pid = ProcessHandle.current().pid();
  private final String bridge = "rp" + pid + "b";
  private final String secondLink = "rp" + pid + "s";
  private final Deque<String> undo = new ArrayDeque<>();
  private boolean hasSecondCard;

  /**
   * Needs root, and takes up to 29 hosts. A single host gets no bridge, which would be in the way
   * of a measurement.
   */
  public Network(int hosts) throws IOException {
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    try {
      for (int host = 0; host < hosts; host++) {
        addHost(host);
      }
      String near = name(0);
      if (hosts > 1) {
        near = bridge;
        make("link add %s type bridge".formatted(bridge), "link delete " + bridge);
        ip("link set %s up".formatted(bridge));
        for (int host = 0; host < hosts; host++) {
          mend(host);
        }
      }
      ip("address add %s/27 dev %s".formatted(ownAddress(), near));
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  /** Gives a single host a second link, in a second subnet. Call before any limit is set. */
  public void addSecondCard() throws IOException {
    make(
        "link add %s type veth peer name eth1 netns %s".formatted(secondLink, name(0)),
        "link delete " + secondLink);
    ip("address add %s/27 dev %s".formatted(second(ownAddress()), secondLink));
    ip("link set %s up".formatted(secondLink));
    ip("-n %s address add %s/27 dev eth1".formatted(name(0), second(address(0))));
    ip("-n %s link set eth1 up".formatted(name(0)));
    hasSecondCard = true;
  }

  /** The value for {@code interface} that takes every card, at either end. */
  public String cards() {
    return hasSecondCard ? subnet() + "+" + second(subnet()) : subnet();
  }

  private static String second(String address) {
    return address.replace("198.18.", "198.19.");
  }

  private void addHost(int host) throws IOException {
    String name = name(host);
    make("netns add " + name, "netns delete " + name);
    // The kernel would remove the link only some time after the namespace.
    make(
        "link add %s type veth peer name eth0 netns %s".formatted(name, name),
        "link delete " + name);
    ip("link set %s up".formatted(name));
    ip("-n %s address add %s/27 dev eth0".formatted(name, address(host)));
    ip("-n %s link set eth0 up".formatted(name));
    ip("-n %s link set lo up".formatted(name));
  }

  /** The name of both a host's namespace and this end of its link. */
  private String name(int host) {
    return "rp" + pid + "h" + host;
  }

  /** An address in 198.18.0.0/16, which is set aside for tests of networks. */
  private String ip(int offset) {
    long number = pid % 2048 * 32 + offset;
    return "198.18." + number / 256 + "." + number % 256;
  }

  public String subnet() {
    return ip(0) + "/27";
  }

  public String ownAddress() {
    return ip(1);
  }

  public String address(int host) {
    return ip(2 + host);
  }

  /** The command that runs another on a host. */
  public List<String> on(int host) {
    return List.of("ip", "netns", "exec", name(host));
  }

  /** Limits the rate at which a host sends on each card. */
  public void limitFrom(int host, long bitsPerSecond) throws IOException {
    limit("-n %s qdisc add dev eth0".formatted(name(host)), bitsPerSecond);
    if (hasSecondCard) {
      limit("-n %s qdisc add dev eth1".formatted(name(host)), bitsPerSecond);
    }
  }

  /** A namespace inherits this machine's choice. BBR's pacing costs a timer for each packet. */
  public void useCubic(int host) throws IOException {
    ip("-n %s route change %s dev eth0 congctl cubic".formatted(name(host), subnet()));
  }

  public void limitTo(int host, long bitsPerSecond) throws IOException {
    limit("qdisc add dev " + name(host), bitsPerSecond);
    if (hasSecondCard) {
      limit("qdisc add dev " + secondLink, bitsPerSecond);
    }
  }

  private static void limit(String device, long bitsPerSecond) throws IOException {
    // The queue holds the burst too, and a large one would delay every request on a slow link.
    long burstBytes = Math.max(96 << 10, Math.min(1 << 20, bitsPerSecond / 1000));
    String command = "tc %s root tbf rate %dbit burst %d latency 20ms";
    Child.output(command.formatted(device, bitsPerSecond, burstBytes).split(" ", -1));
  }

  /** Takes the link off the bridge, so that both sides' packets vanish and neither is told. */
  public void cut(int host) throws IOException {
    ip("link set %s nomaster".formatted(name(host)));
  }

  public void mend(int host) throws IOException {
    ip("link set %s master %s".formatted(name(host), bridge));
  }

  /** The kernel's count of the bytes that have crossed a host's link, in both directions. */
  public long traffic(int host) throws IOException {
    Path counters = Path.of("/sys/class/net", name(host), "statistics");
    return Long.parseLong(Files.readString(counters.resolve("rx_bytes")).strip())
        + Long.parseLong(Files.readString(counters.resolve("tx_bytes")).strip());
  }

  private void make(String command, String opposite) throws IOException {
    ip(command);
    undo.push(opposite);
  }

  private static void ip(String arguments) throws IOException {
    Child.output(("ip " + arguments).split(" ", -1));
  }

  @Override
  public synchronized void close() {
    try {
      while (!undo.isEmpty()) {
        ip(undo.pop());
      }
    } catch (IOException e) {
      throw new IllegalStateException("Still to be undone with ip: " + undo, e);
    }
  }
}
