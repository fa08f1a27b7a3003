package org.apache.spark.shuffle.rpmem.ui;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.shuffle.rpmem.ledger.Snapshot;
import org.apache.spark.shuffle.rpmem.metrics.ShuffleUse;
import org.apache.spark.shuffle.rpmem.metrics.StoreUse;
import org.junit.jupiter.api.Test;

class TabPageTest {
  @Test
  void onlyVerbsIsCalledRdma() {
    assertThat(withStore("1", "tmpfs", "tcp"))
        .contains("Fabric (tcp)", "tcp (not RDMA)", "tmpfs (DRAM, not persistent)")
        .doesNotContain("RDMA (");
    assertThat(withStore("1", "devdax", "verbs"))
        .contains("RDMA (verbs)")
        .doesNotContain("emulated");
  }

  @Test
  void readsOfAFileSystemAreNotCalledFabric() {
    var snapshot =
        new Snapshot(
            Map.of("fileSystemBytes", 3L << 20), List.of(), List.of(), List.of(), List.of());

    assertThat(html(snapshot, false)).contains("File system").doesNotContain("Fabric", "NaN");
  }

  @Test
  void whatAServerOrALogSaysStaysText() {
    String markup = "\"><script>%s</script>";
    assertThat(withStore(markup, markup, markup))
        .doesNotContain("<script")
        .contains("Server &quot;&gt;&lt;script&gt;%s&lt;/script&gt;");
  }

  @Test
  void aLongListIsCutUnlessAllIsAskedFor() {
    var shuffles = IntStream.range(0, 250).mapToObj(id -> new ShuffleUse(id, null, null)).toList();
    var snapshot = new Snapshot(Map.of(), shuffles, List.of(), List.of(), List.of());

    assertThat(html(snapshot, false).lines().filter(l -> l.contains("<td"))).hasSize(100);
    assertThat(html(snapshot, false)).contains("Show all 250").doesNotContain("NaN");
    assertThat(html(snapshot, true).lines().filter(l -> l.contains("<td"))).hasSize(250);
  }

  private static String withStore(String name, String medium, String provider) {
    var store = new StoreUse(name, true, StoreUse.UP, medium, provider, 0, 0, 0, 0, 0, List.of());
    return html(new Snapshot(Map.of(), List.of(), List.of(store), List.of(), List.of()), false);
  }

  private static String html(Snapshot snapshot, boolean all) {
    return new TabPage(snapshot, all, stage -> Html.NONE).html().markup();
  }
}
