package io.rpmem.transport;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Picks a provider and cards from what a host has.
 *
 * @param rdmaDevices the RDMA cards that the kernel has, whether or not libfabric can use them
 * @param hostAddresses the addresses of the name by which other hosts know this one
 * @param numaNode the node that this process is bound to, or -1
 */
record CardChoice(
    List<Card> cards,
    List<String> rdmaDevices,
    List<InetAddress> hostAddresses,
    int numaNode,
    SettingNames names) {
  private static final String VERBS = "verbs";
  private static final String TCP = "tcp";

  /** Returns one card, or several if the entry that decides joins several with a plus. */
  List<Card> choose(String wantedProvider, List<String> interfaces) throws IOException {
    String provider = wantedProvider;
    if (provider.equals("auto")) {
      provider = hasVerbs() ? VERBS : TCP;
    }
    List<Card> bestFirst = cardsOf(provider).stream().sorted(preference(provider)).toList();
    return matching(bestFirst, interfaces);
  }

  /** Says why, if {@code auto} passes over an RDMA card that the kernel has. */
  Optional<String> whyTcp(String wantedProvider) {
    if (!wantedProvider.equals("auto") || rdmaDevices.isEmpty() || hasVerbs()) {
      return Optional.empty();
    }
    return Optional.of(
        "%s All hosts need the same provider, so if others have a usable card, set %s=tcp."
            .formatted(whyNoVerbs(), names.provider()));
  }

  private boolean hasVerbs() {
    return cards.stream().anyMatch(card -> card.provider().equals(VERBS));
  }

  private String whyNoVerbs() {
    return ("This host has an RDMA card (%s), but libfabric's verbs provider cannot use it. It"
            + " never can with AWS EFA or Slingshot. With another card, check that its port is up"
            + " and has an IP address, that ibverbs-providers (RHEL: libibverbs) is installed, that"
            + " this user can open /dev/infiniband/*, and that the memlock limit (`ulimit -l`, now"
            + " %s) is unlimited.")
        .formatted(String.join(", ", rdmaDevices), Memlock.describeLimit());
  }

  private List<Card> cardsOf(String provider) throws IOException {
    List<Card> found = cards.stream().filter(card -> card.provider().equals(provider)).toList();
    if (!found.isEmpty()) {
      return found;
    }
    if (provider.equals(VERBS) && !rdmaDevices.isEmpty()) {
      throw new IOException(
          "%s To run without RDMA, set %s=tcp.".formatted(whyNoVerbs(), names.provider()));
    }
    String present = cards.stream().map(Card::provider).distinct().collect(joining(", "));
    throw new IOException(
        "libfabric offers no usable provider '%s' on this host%s. %s"
            .formatted(
                provider,
                provider.equals(VERBS) ? ", which has no RDMA card" : "",
                present.isEmpty()
                    ? "It offers none for %s: unset FI_PROVIDER, and check that an interface is up."
                        .formatted(names.provider())
                    : "Set %s to auto or to one of: %s.".formatted(names.provider(), present)));
  }

  private List<Card> matching(List<Card> cards, List<String> interfaces) throws IOException {
    if (interfaces.isEmpty()) {
      return cards.subList(0, 1);
    }
    for (String entry : interfaces) {
      List<Card> found = matchingAll(cards, entry);
      if (!found.isEmpty()) {
        return found;
      }
    }
    throw new IOException(
        ("%s=%s matches no card of provider %s. Give a name or a subnet"
                + " of one of these, or change %s: %s.%s")
            .formatted(
                names.interfaces(),
                String.join(",", interfaces),
                cards.get(0).provider(),
                names.provider(),
                cards.stream().map(Card::toString).collect(joining(", ")),
                interfaces.stream().anyMatch(entry -> entry.contains("+"))
                    ? " Each part between pluses needs an interface of its own, with the same"
                        + " version of IP."
                    : ""));
  }

  /** A card for each of the entry's parts, on interfaces of their own, or none. */
  private List<Card> matchingAll(List<Card> cards, String entry) throws IOException {
    List<Card> found = new ArrayList<>();
    for (String part : entry.split("\\+", -1)) {
      String wanted = part.strip();
      Subnet subnet = Subnet.parse(wanted, names.interfaces());
      Optional<Card> best =
          cards.stream()
              .filter(card -> subnet != null ? subnet.has(card.address()) : isNamed(card, wanted))
              .filter(card -> found.stream().allMatch(other -> canJoin(card, other)))
              .findFirst();
      if (best.isEmpty()) {
        return List.of();
      }
      found.add(best.get());
    }
    return found;
  }

  private static boolean canJoin(Card one, Card other) {
    return !one.interfaceName().equals(other.interfaceName()) && one.isIpv6() == other.isIpv6();
  }

  private static boolean isNamed(Card card, String name) {
    return name.equalsIgnoreCase(card.name()) || name.equalsIgnoreCase(card.interfaceName());
  }

  /**
   * Without RDMA, the host's own address comes before the NUMA node: it is the only one that peers
   * are known to reach. RDMA cards are usually on networks of their own anyway.
   */
  private Comparator<Card> preference(String provider) {
    boolean loopbackHost = hostAddresses.stream().anyMatch(InetAddress::isLoopbackAddress);
    boolean ipv4 = hostAddresses.isEmpty() || hostAddresses.get(0) instanceof Inet4Address;
    Comparator<Card> onOurNode =
        Comparator.comparing(c -> numaNode < 0 || c.numaNode() != numaNode);
    Comparator<Card> hostsOwn =
        Comparator.<Card, Boolean>comparing(c -> !hostAddresses.contains(c.address()))
            .thenComparing(c -> c.address().isLoopbackAddress() != loopbackHost);
    return (provider.equals(VERBS)
            ? onOurNode.thenComparing(hostsOwn)
            : hostsOwn.thenComparing(onOurNode))
        .thenComparing(c -> (c.address() instanceof Inet4Address) != ipv4);
  }
}
