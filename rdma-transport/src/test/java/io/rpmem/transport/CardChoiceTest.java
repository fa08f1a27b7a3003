package io.rpmem.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CardChoiceTest {
  private static final Card LOOPBACK = card("tcp", "lo", "lo", "127.0.0.1", -1);
  private static final Card DOCKER = card("tcp", "docker0", "docker0", "172.17.0.1", -1);
  private static final Card ETH_V6 = card("tcp", "eth0", "eth0", "fd00::7", 0);
  private static final Card ETH = card("tcp", "eth0", "eth0", "10.0.0.7", 0);
  private static final Card MLX0 = card("verbs", "mlx5_0", "ib0", "10.1.0.7", 0);
  private static final Card MLX1 = card("verbs", "mlx5_1", "ib1", "10.1.1.7", 1);
  private static final List<Card> PLAIN = List.of(DOCKER, ETH_V6, ETH, LOOPBACK);
  private static final List<Card> ALL = List.of(MLX0, MLX1, DOCKER, ETH_V6, ETH, LOOPBACK);

  private static InetAddress ip(String text) {
    return NetUtil.createInetAddressFromIpAddressString(text);
  }

  private static Card card(String provider, String name, String link, String ip, int node) {
    return new Card(provider, name, link, ip(ip), 24, node);
  }

  private static CardChoice plainHost(String address) {
    return new CardChoice(PLAIN, List.of(), List.of(ip(address)), -1, SettingNames.SPARK);
  }

  private static CardChoice rdmaHost(List<Card> cards, int node) {
    return new CardChoice(
        cards, List.of("mlx5_0", "mlx5_1"), List.of(ip("10.0.0.7")), node, SettingNames.SPARK);
  }

  @Test
  void withoutRdmaTheHostsOwnAddressIsChosen() throws IOException {
    assertThat(plainHost("10.0.0.7").choose("auto", List.of())).containsExactly(ETH);
    assertThat(plainHost("fd00::7").choose("auto", List.of())).containsExactly(ETH_V6);
    assertThat(plainHost("127.0.1.1").choose("auto", List.of())).containsExactly(LOOPBACK);
    assertThat(plainHost("203.0.113.9").choose("auto", List.of()))
        .hasSize(1)
        .doesNotContain(LOOPBACK);
  }

  @Test
  void theRdmaCardOnOurNodeIsPreferred() throws IOException {
    assertThat(rdmaHost(ALL, -1).choose("auto", List.of())).containsExactly(MLX0);
    assertThat(rdmaHost(ALL, 1).choose("auto", List.of())).containsExactly(MLX1);
    assertThat(rdmaHost(ALL, 1).choose("auto", List.of("10.1.0.0/16"))).containsExactly(MLX1);
  }

  @Test
  void theFirstNameOrSubnetThatMatchesDecides() throws IOException {
    CardChoice host = rdmaHost(ALL, 0);
    assertThat(host.choose("verbs", List.of("ib9", "IB1", "ib0"))).containsExactly(MLX1);
    assertThat(host.choose("verbs", List.of("mlx5_1"))).containsExactly(MLX1);
    assertThat(host.choose("verbs", List.of("10.1.1.0/24"))).containsExactly(MLX1);
    assertThat(host.choose("tcp", List.of("172.17.0.1"))).containsExactly(DOCKER);
    assertThat(host.choose("tcp", List.of("fd00::/8"))).containsExactly(ETH_V6);
    assertThat(host.choose("tcp", List.of("eth0"))).containsExactly(ETH);
  }

  @Test
  void aPlusJoinsCardsAndMatchesOnlyIfEachPartHasItsOwn() throws IOException {
    CardChoice host = rdmaHost(ALL, 0);
    assertThat(host.choose("auto", List.of("IB1 + mlx5_0"))).containsExactly(MLX1, MLX0);
    assertThat(host.choose("auto", List.of("10.0.0.0/8+10.0.0.0/8"))).containsExactly(MLX0, MLX1);
    assertThat(host.choose("auto", List.of("ib0+ib9", "ib1"))).containsExactly(MLX1);
    for (String entry : List.of("eth0+eth0", "fd00::/8+docker0", "eth0+")) {
      assertThatThrownBy(() -> host.choose("tcp", List.of(entry)))
          .hasMessageContainingAll("interface=" + entry, "an interface of its own");
    }
  }

  @Test
  void noMatchListsTheCandidates() {
    assertThatThrownBy(() -> rdmaHost(ALL, 0).choose("auto", List.of("eth0")))
        .hasMessageContainingAll("rpmem.interface=eth0", "mlx5_1 on ib1 (10.1.1.7/24)");
  }

  @Test
  void aMalformedSubnetIsNamed() {
    for (String subnet : List.of("10.0.0.0/33", "10.0/8", "10.0.0.0/", "eth0/24")) {
      assertThatThrownBy(() -> plainHost("10.0.0.7").choose("tcp", List.of(subnet)))
          .hasMessageContaining("'" + subnet + "' is not a subnet");
    }
  }

  @Test
  void autoPassesOverAnUnusableRdmaCardAndSaysWhy() throws IOException {
    CardChoice host = rdmaHost(PLAIN, 0);
    assertThat(host.choose("auto", List.of())).containsExactly(ETH);
    assertThat(host.whyTcp("auto").orElseThrow()).contains("mlx5_0", "EFA", "/dev/infiniband");
    assertThat(host.whyTcp("tcp")).isEmpty();
    assertThat(rdmaHost(ALL, 0).whyTcp("auto")).isEmpty();
    assertThat(plainHost("10.0.0.7").whyTcp("auto")).isEmpty();
  }

  @Test
  void anUnusableRdmaCardIsAnErrorIfVerbsIsAskedFor() {
    assertThatThrownBy(() -> rdmaHost(PLAIN, 0).choose("verbs", List.of()))
        .hasMessageContainingAll("mlx5_0", "spark.shuffle.rpmem.provider=tcp");
  }

  @Test
  void aCardThatIsResetOrLosesItsAddressHasAFault(@TempDir Path devices) throws IOException {
    Path device = Files.createDirectory(devices.resolve("uverbs0"));
    Files.writeString(device.resolve("ibdev"), "mlx5_0\n");
    CardWatch watch = new CardWatch(card("verbs", "mlx5_0", "lo", "127.0.0.1", -1), devices);
    assertThat(watch.fault()).isEmpty();

    Files.move(device, devices.resolve("removed"));
    assertThat(watch.fault().orElseThrow()).contains("mlx5_0", "removed or reset");
    Files.writeString(Files.createDirectory(device).resolve("ibdev"), "mlx5_0\n");
    assertThat(watch.fault().orElseThrow()).contains("removed or reset");

    Card moved = card("tcp", "eth9", "eth9", "203.0.113.9", -1);
    assertThat(new CardWatch(moved, devices).fault().orElseThrow()).contains("eth9", "address");
  }

  @Test
  void anUnknownProviderListsThosePresent() {
    TransportConfig config =
        new TransportConfig(
            " Verbz\r", "localhost", List.of(), PortRange.ANY, Duration.ofSeconds(1));
    assertThatThrownBy(() -> Fabric.select(config))
        .hasMessageContainingAll("'verbz'", "spark.shuffle.rpmem.provider", TestFabric.PROVIDER);
  }

  @Test
  void aProcessIsOnANodeOnlyIfAllItsCpusAre(@TempDir Path nodes) throws IOException {
    List<String> cpuLists = List.of("0-3,8-11\n", "4-7,12\n", "\n");
    for (int node = 0; node < cpuLists.size(); node++) {
      Path folder = Files.createDirectory(nodes.resolve("node" + node));
      Files.writeString(folder.resolve("cpulist"), cpuLists.get(node));
    }
    assertThat(Numa.nodeHolding("1,9-10", nodes)).isZero();
    assertThat(Numa.nodeHolding("12", nodes)).isEqualTo(1);
    assertThat(Numa.nodeHolding("3-4", nodes)).isEqualTo(-1);
  }
}
