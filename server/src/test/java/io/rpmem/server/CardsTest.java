package io.rpmem.server;

import static io.rpmem.client.store.TestStores.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.client.store.EmbeddedStore;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.client.store.Shape;
import io.rpmem.client.store.TestStores;
import io.rpmem.format.GroupId;
import io.rpmem.store.protocol.Merging;
import io.rpmem.store.protocol.Reply;
import io.rpmem.store.protocol.Request;
import io.rpmem.transport.Card;
import io.rpmem.transport.Fabric;
import java.io.IOException;
import java.net.Inet4Address;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Processes that use two cards at once. */
class CardsTest {
  /** It is larger than the pools, so that some of it is staged. */
  private static final Shape SHAPE = new Shape(0, 12, 2, 8, 300_000, 3);

  @RegisterExtension final TestStores stores = new TestStores();
  private final TestCluster cluster = new TestCluster(stores);
  private List<String> addresses;

  @BeforeEach
  void joinTwoCards() throws IOException {
    Card first = TestCluster.fabric().card();
    Optional<Card> second =
        Fabric.cards().stream()
            .filter(card -> card.provider().equals(first.provider()))
            .filter(card -> !card.interfaceName().equals(first.interfaceName()))
            .filter(card -> card.address() instanceof Inet4Address)
            // The links of other tests come and go.
            .filter(card -> !card.interfaceName().startsWith("rp"))
            .findFirst();
    assumeTrue(second.isPresent(), "this host has no second card with an IPv4 address");
    addresses =
        Stream.of(first, second.get()).map(card -> card.address().getHostAddress()).toList();
    cluster.interfaces = List.of(String.join("+", addresses));
  }

  @Test
  void aServerServesThroughEachAndItsClientsGetTheirBytes() throws IOException {
    cluster.start(1, node -> node.poolBytes = 16 * MIB);
    Application application = cluster.application("cards");
    RemoteStore client = cluster.pool(application, 1);
    SHAPE.check(client, SHAPE.write(client));
    assertThat(cluster.nodes.get(0).status().overflowUsedBytes()).isPositive();

    ServerLink link = cluster.link(cluster.nodes.get(0), Optional.of(application));
    List<String> hosts = new ArrayList<>();
    for (int card : new int[] {0, -7}) {
      var locate =
          new Request.Locate(
              link.storeId(),
              Request.Locate.NO_MAPPING,
              GroupId.ofShuffle(0),
              0,
              1,
              0,
              true,
              new long[] {0},
              Merging.OFF,
              1,
              card);
      hosts.add(link.ask(locate, Reply.Page.class).peer().host());
    }
    assertThat(hosts).isEqualTo(addresses);
    assertThat(cluster.nodes.get(0).server.describe()).containsPattern("card=\\S+\\+\\S+,");
  }

  @Test
  void executorsReadEachOther() throws IOException {
    List<EmbeddedStore> executors = new ArrayList<>();
    while (executors.size() < 2) {
      executors.add(
          cluster.embed(
              cluster.client(false),
              stores.directoryIn(TestStores.SHARED_MEMORY),
              stores.diskDirectory()));
    }
    SHAPE.check(executors.get(1), SHAPE.write(executors.get(0)));
    assertThat(executors.get(1).stats().fabricBytes()).isPositive();
  }
}
