package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.jobs.CachedQuery;
import io.rpmem.it.launch.DriverSession;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.Heavy;
import io.rpmem.it.launch.OnSpark;
import io.rpmem.it.servers.Servers;
import io.rpmem.testkit.ServerProcess;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** A named cache on two servers, and applications that come and go. */
@OnSpark
@Heavy
@Order(64)
class SharedInputCacheTest {
  private static final String NAME = "spark.rpmem.inputCache.name";
  private static final String TOKEN = "spark.rpmem.inputCache.token";

  @Test
  void itOutlivesApplicationsAndRestartsAndADeadServerIsAMiss(Drivers drivers) throws Exception {
    String folder = drivers.spark().folder("input-shared").toString();
    var servers = new Servers(drivers, "input-servers");
    try {
      servers.add();
      servers.add();
      servers.start();
      SparkSettings named =
          SparkSettings.LOCAL
              .with(NAME, "hot")
              .with(TOKEN, "for this test")
              .with(CachedQuery.ENABLED, true);
      String table =
          drivers
              .ours(servers.use(named, "node"))
              .call(
                  driver -> {
                    String written = CachedQuery.write(driver.sql(), "parquet", folder);
                    CachedQuery.assertCachedOnce(driver.sql(), written);
                    return written;
                  });
      drivers.ours().stopContext();
      for (ServerProcess server : servers.all()) {
        server.kill();
      }
      servers.start();

      DriverSession second =
          drivers.ours(
              servers.use(named, "pool").rpmem("sameHostMapping", false).rpmem("replicas", 1));
      CachedQuery warm = second.call(driver -> CachedQuery.scan(driver.sql(), table));
      assertThat(warm.missBytes()).isZero();
      assertThat(warm.plan()).doesNotContain("for this test");
      assertThat(second.<Long>call(driver -> driver.gauges().get("fabricBytes")))
          .isGreaterThan(warm.hitBytes());
      assertThat(
              servers.report().findValues("cached").stream()
                  .flatMap(each -> each.findValues("table").stream())
                  .map(JsonNode::asText))
          .containsOnly("file:" + folder);

      second.run(
          driver -> {
            SparkSession stranger = driver.sql();
            stranger.conf().set(TOKEN, "another");
            CachedQuery.assertCachedOnce(stranger, table);
            stranger.sql("DROP INPUT CACHE FOR " + table);
            assertThat(CachedQuery.scan(stranger, table).missBytes()).isGreaterThan(4_000_000);
            assertThat(CachedQuery.scan(driver.sql(), table).missBytes()).isZero();

            SparkSession own = driver.sql();
            own.conf().set(NAME, "");
            CachedQuery.assertCachedOnce(own, table);
            own.sql("DROP INPUT CACHE");
            assertThat(CachedQuery.scan(own, table).missBytes()).isGreaterThan(4_000_000);
          });

      String noShuffle = "SELECT a, b FROM " + table + " WHERE a % 100000 = 1";
      CachedQuery before = second.call(driver -> CachedQuery.run(driver.sql(), noShuffle));
      servers.all().forEach(ServerProcess::kill);
      CachedQuery after = second.call(driver -> CachedQuery.run(driver.sql(), noShuffle));
      assertThat(after.rows()).isNotEmpty().isEqualTo(before.rows());
      assertThat(after.hitBytes()).isZero();
      drivers.ours().stopContext();
    } finally {
      servers.close();
    }
  }
}
