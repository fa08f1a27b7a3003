package io.rpmem.transport;

import static java.util.stream.Collectors.joining;

import io.rpmem.jni.Libfabric;
import io.rpmem.jni.NativeException;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** The provider and cards that this process uses. Immutable, and holds nothing open. */
public final class Fabric {
  /** A card, as libfabric and the kernel know it. */
  private record Chosen(Card card, Libfabric.Offer offer, CardWatch watch) {}

  private final TransportConfig config;
  private final List<Chosen> chosen;
  private final Optional<String> whyTcp;

  private Fabric(TransportConfig config, List<Chosen> chosen, Optional<String> whyTcp) {
    this.config = config;
    this.chosen = chosen;
    this.whyTcp = whyTcp;
  }

  /** Chooses, or throws a message that names the setting and the fix. */
  public static Fabric select(TransportConfig config) throws IOException {
    List<Libfabric.Offer> offers = Libfabric.offers();
    List<Card> cards = cardsOf(offers);
    CardChoice choice =
        new CardChoice(
            cards, rdmaDevices(), addressesOf(config.host()), Numa.currentNode(), config.names());
    List<Chosen> chosen = new ArrayList<>();
    for (Card card : choice.choose(config.provider(), config.interfaces())) {
      var watch = new CardWatch(card, Path.of("/sys/class/infiniband_verbs"));
      chosen.add(new Chosen(card, offers.get(cards.indexOf(card)), watch));
    }
    Optional<String> whyTcp = choice.whyTcp(config.provider());
    whyTcp.ifPresent(why -> LoggerFactory.getLogger(Fabric.class).warn("Using tcp. {}", why));
    return new Fabric(config, List.copyOf(chosen), whyTcp);
  }

  /** Every card of every usable provider. */
  public static List<Card> cards() throws IOException {
    return cardsOf(Libfabric.offers());
  }

  /** The RDMA cards that the kernel has, whether or not libfabric can use them. */
  private static List<String> rdmaDevices() {
    String[] names = new File("/sys/class/infiniband").list();
    return names == null ? List.of() : Stream.of(names).sorted().toList();
  }

  /** The first card. */
  public Card card() {
    return chosen.get(0).card;
  }

  public int cardCount() {
    return chosen.size();
  }

  /** Joined by pluses. */
  public String cardNames() {
    return chosen.stream().map(each -> each.card.name()).collect(joining("+"));
  }

  /** The same fabric for each card alone. */
  List<Fabric> byCard() {
    return chosen.stream().map(each -> new Fabric(config, List.of(each), whyTcp)).toList();
  }

  /** How many threads read through each card, and how many serve through it. */
  int threadsPerCard() {
    return (budget().threads() - 1) / chosen.size() + 1;
  }

  public String provider() {
    return card().provider();
  }

  /** Whether registered memory is pinned: it then counts against {@link Memlock}. */
  public boolean pinsMemory() {
    return offer().pinsMemory();
  }

  public IoBudget budget() {
    return config.budget();
  }

  /** The size of a registered buffer. It is less than the budget's where little may be pinned. */
  public long bufferBytes() {
    return Math.min(
        budget().bufferBytes(),
        pinsMemory() ? Memlock.limitBytes() / 4 / cardCount() : Long.MAX_VALUE);
  }

  int openPeers() {
    return budget().openPeers(pinsMemory());
  }

  /** Says why, if {@code auto} passed over an RDMA card that the kernel has. */
  public Optional<String> whyTcp() {
    return whyTcp;
  }

  /** Looks at the cards, and says why if one cannot serve peers now. */
  public Optional<String> fault() {
    return chosen.stream().flatMap(each -> each.watch.fault().stream()).findFirst();
  }

  public String describe() {
    String addresses = chosen.stream().map(each -> each.offer.ip()).collect(joining("+"));
    return "provider=%s, card=%s, address=%s".formatted(provider(), cardNames(), addresses);
  }

  TransportConfig config() {
    return config;
  }

  Libfabric.Offer offer() {
    return chosen.get(0).offer;
  }

  /** Explains a failure to set up the card, or to register {@code bytes} with it. */
  IOException explain(String action, long bytes, NativeException cause) {
    if (pinsMemory() && Memlock.isCause(cause.errno(), bytes)) {
      return Memlock.exceeded(bytes, cause, config.names());
    }
    return new IOException(
        "Cannot %s (%s): %s".formatted(action, describe(), cause.getMessage()), cause);
  }

  private static List<Card> cardsOf(List<Libfabric.Offer> offers) throws IOException {
    List<Card> cards = new ArrayList<>();
    for (Libfabric.Offer offer : offers) {
      cards.add(Card.of(offer));
    }
    return cards;
  }

  private static List<InetAddress> addressesOf(String host) {
    try {
      return List.of(InetAddress.getAllByName(host));
    } catch (UnknownHostException knownOnlyToOthers) {
      return List.of();
    }
  }
}
