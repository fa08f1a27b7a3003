package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.it.driver.Settings;
import io.rpmem.it.jobs.Query;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.OnSpark;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Spark SQL's ways of reading a shuffle. Each test checks that the plan really used its way. */
@OnSpark
@Order(11)
class SqlTest {
  private final Drivers drivers;

  SqlTest(Drivers drivers) {
    this.drivers = drivers;
  }

  @Test
  void coalescedPartitions() {
    assertLikeStock(
        "AQEShuffleRead coalesced",
        Query.of(
            "SELECT k, count(*), max(text) FROM facts GROUP BY k ORDER BY k",
            "shuffle.partitions=40"));
  }

  @Test
  void aSkewedPartitionSplitByMapRange() {
    assertLikeStock(
        "SortMergeJoin\\(skew=true\\)(?s:.*)AQEShuffleRead .*skewed",
        Query.of(
            "SELECT * FROM facts JOIN names USING (k)",
            "adaptive.skewJoin.skewedPartitionFactor=2",
            "adaptive.skewJoin.skewedPartitionThresholdInBytes=10k",
            "adaptive.advisoryPartitionSizeInBytes=10k"));
  }

  @Test
  void localShuffleReads() {
    assertLikeStock(
        "BroadcastHashJoin(?s:.*)AQEShuffleRead local",
        Query.of(
            "SELECT * FROM facts JOIN names USING (k)", "adaptive.autoBroadcastJoinThreshold=1m"));
  }

  @Test
  void aReusedExchange() {
    assertLikeStock(
        "ReusedExchange",
        Query.of(
            "SELECT a.text, b.text FROM facts a JOIN facts b USING (id)",
            "adaptive.enabled=false"));
  }

  private void assertLikeStock(String planPattern, Query query) {
    Query.Result ours = drivers.ours(Settings.FABRIC).call(query);

    assertThat(ours.plan()).containsPattern(planPattern);
    assertThat(ours.outcome().answer().rows()).isPositive();
    assertThat(ours.outcome().answer())
        .isEqualTo(drivers.reference(query, query).outcome().answer());
  }
}
