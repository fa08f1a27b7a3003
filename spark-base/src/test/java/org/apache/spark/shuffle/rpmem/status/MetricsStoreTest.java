package org.apache.spark.shuffle.rpmem.status;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.shuffle.rpmem.ledger.Progress;
import org.apache.spark.shuffle.rpmem.ledger.Snapshot;
import org.apache.spark.shuffle.rpmem.metrics.Counters;
import org.apache.spark.shuffle.rpmem.metrics.Metric;
import org.apache.spark.shuffle.rpmem.metrics.ShuffleUse;
import org.apache.spark.shuffle.rpmem.metrics.StoreUse;
import org.apache.spark.shuffle.rpmem.metrics.TableReads;
import org.apache.spark.util.JsonProtocol;
import org.junit.jupiter.api.Test;

class MetricsStoreTest {
  private final MetricsStore metrics = new MetricsStore();

  /** The first is as released, and must never change. The others are from a later release. */
  @Test
  void readsLinesOfThisAndOfOtherReleases() {
    String head = "{\"Event\":\"org.apache.spark.shuffle.rpmem.ledger.Progress\"";
    Stream.of(
            """
            ,"time":5,"shuffles":[{"id":3,"stage":7,"figures":{"maps":2,"writtenBytes":30,"reads":1,\
            "waitMicros":150,"inPlaceBytes":4,"mappedBytes":5,"fabricBytes":6,"overflowReadBytes":7,\
            "spills":8,"spilledBytes":9,"failovers":10,"waitsTo200us":1}}],"stores":[{"name":"h:1",\
            "server":true,"state":"draining","medium":"fsdax","provider":"tcp","poolBytes":100,\
            "usedBytes":50,"ownBytes":40,"overflowBytes":3,"peakBytes":45}]}\
            """,
            ",\"new\":[1],\"shuffles\":[{\"id\":3,\"new\":{},\"figures\":{\"maps\":1,\"new\":1}}]}",
            ",\"shuffles\":[{\"id\":3}]}",
            "}")
        .forEach(rest -> metrics.add((Progress) JsonProtocol.sparkEventFromJson(head + rest)));

    Snapshot snapshot = metrics.snapshot();
    assertThat(snapshot.totals().values())
        .containsExactly(3L, 30L, 1L, 150L, 4L, 5L, 6L, 7L, 8L, 9L, 10L, 1L);
    assertThat(snapshot.shuffles()).containsExactly(new ShuffleUse(3, 7, snapshot.totals()));
    assertThat(snapshot.stores())
        .containsExactly(
            new StoreUse("h:1", true, "draining", "fsdax", "tcp", 100, 50, 40, 3, 45, List.of()));
    assertThat(snapshot.timeline()).containsExactly(new Snapshot.Point(5, 40, 3));
  }

  @Test
  void aLongLifeKeepsItsTotalsAndItsPeakInBoundedLists() {
    for (int i = 0; i < 20_000; i++) {
      metrics.add(i, i, new Counters().add(Metric.MAPS, 1));
      metrics.add(0, null, new Counters().add(Metric.READS, 1));
      StoreUse store = executor("" + i, i == 777 ? 999 : 10);
      metrics.update(100L * i, store);
      metrics.update(100L * i + 50, store.ended());
    }

    Snapshot snapshot = metrics.snapshot();
    assertThat(snapshot.totals()).containsEntry("maps", 20_000L);
    assertThat(snapshot.shuffles())
        .hasSize(MetricsStore.MAX_SHUFFLES)
        .extracting(ShuffleUse::id)
        .startsWith(19_999)
        .as("a shuffle that is still read")
        .endsWith(0);
    assertThat(snapshot.stores()).hasSize(MetricsStore.MAX_GONE_STORES);
    assertThat(snapshot.timeline())
        .hasSizeBetween(Timeline.MAX_POINTS / 4, Timeline.MAX_POINTS)
        .isSortedAccordingTo(Comparator.comparingLong(Snapshot.Point::time))
        .extracting(Snapshot.Point::poolBytes)
        .contains(999L)
        .endsWith(0L);
  }

  @Test
  void aTableAddsUpItsReadsAndItsStoresThatLive() {
    String line =
        """
        {"Event":"org.apache.spark.shuffle.rpmem.ledger.Progress",\
        "tables":[{"table":"s3a://b/t","hitBytes":5,"missBytes":7}],"stores":[{"name":"%s",\
        "cached":[{"table":"s3a://b/t","bytes":%d,"hits":1,"misses":2,"evictions":3}]}]}\
        """;
    Stream.of(line.formatted("1", 10), line.formatted("2", 20), line.formatted("1", 40))
        .forEach(text -> metrics.add((Progress) JsonProtocol.sparkEventFromJson(text)));
    assertThat(metrics.snapshot().tables())
        .containsExactly(new Snapshot.CachedTable("s3a://b/t", 60, 15, 21, 6));
    metrics.update(1, metrics.store("1").orElseThrow().ended());
    assertThat(metrics.snapshot().tables().get(0).cachedBytes()).isEqualTo(20);

    for (int table = 0; table < 500; table++) {
      metrics.tables.add(new TableReads("file:/a b.c/" + table + " x", 1, 1));
    }
    assertThat(metrics.tables.source.metricRegistry().getNames())
        .hasSize(4 * TableStore.MAX_TABLES)
        .allMatch(name -> name.matches("\\w+\\.\\w+"));
  }

  @Test
  void aLateReportDoesNotBringAnExecutorBack() {
    metrics.update(1, executor("1", 10));
    metrics.update(2, executor("1", 10).ended());

    assertThat(metrics.update(3, executor("1", 20))).isEmpty();
    assertThat(metrics.totalsSource().metricRegistry().getGauges().get("poolUsedBytes").getValue())
        .isEqualTo(0L);
  }

  @Test
  void otherApplicationsUseOfAServerIsShownButNotLogged() {
    assertThat(metrics.update(1, server(10, 5))).isPresent();
    assertThat(metrics.update(2, server(20, 5))).isEmpty();
    assertThat(metrics.snapshot().stores()).containsExactly(server(20, 5));
    assertThat(metrics.update(3, server(20, 6))).isPresent();
  }

  private static StoreUse server(long usedBytes, long ownBytes) {
    return new StoreUse(
        "h:1", true, StoreUse.UP, "tmpfs", "tcp", 99, usedBytes, ownBytes, 0, 0, List.of());
  }

  private static StoreUse executor(String id, long bytes) {
    return new StoreUse(
        id, false, StoreUse.UP, "tmpfs", "tcp", 1000, bytes, bytes, 0, 0, List.of());
  }
}
