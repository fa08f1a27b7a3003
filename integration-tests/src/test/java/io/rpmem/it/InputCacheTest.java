package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.driver.TestDriver;
import io.rpmem.it.jobs.CachedQuery;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.OnSpark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The input cache of an embedded store, in one JVM. */
@OnSpark
@Order(62)
class InputCacheTest {
  private final Drivers drivers;

  InputCacheTest(Drivers drivers) {
    this.drivers = drivers;
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc"})
  void aTableIsReadFromItsSourceOnceByPathOrByName(String format) throws Exception {
    String folder = drivers.spark().folder("input " + format).toString();
    List<String> rows =
        drivers
            .ours(SparkSettings.LOCAL)
            .call(
                driver -> {
                  SparkSession sql = driver.sql();
                  CachedQuery.assertCachedOnce(sql, CachedQuery.write(sql, format, folder));

                  sql.sql("CREATE TABLE named USING %s LOCATION '%s'".formatted(format, folder));
                  sql.sql("ALTER TABLE named RECOVER PARTITIONS");
                  sql.sql("SET spark.sql.adaptive.enabled=false");
                  sql.sql("SET spark.sql.%s.enableVectorizedReader=false".formatted(format));
                  long before = driver.events().sum(task -> task.inputMetrics().bytesRead());
                  CachedQuery named = CachedQuery.scan(sql, "named");
                  assertThat(named.missBytes()).isZero();
                  assertThat(driver.events().sum(task -> task.inputMetrics().bytesRead()) - before)
                      .isBetween(named.hitBytes(), named.hitBytes() * 101 / 100);

                  sql.sql("drop input cache for named;");
                  assertThat(CachedQuery.scan(sql, "named WHERE p = 1").missBytes())
                      .isGreaterThan(2_000_000);
                  sql.sql("DROP TABLE named");
                  return named.rows();
                });
    assertThat(rows)
        .isEqualTo(
            drivers.reference(
                "input",
                driver -> CachedQuery.scan(driver.sql(), "(" + CachedQuery.ROWS + ")").rows()));
  }

  @Test
  void patternsChooseTablesAndWarmingFillsThem() throws Exception {
    Path root = drivers.spark().folder("input-patterns");
    String folder = root.toString();
    drivers
        .ours(SparkSettings.LOCAL)
        .run(
            driver -> {
              SparkSession sql = driver.sql();
              String hot = CachedQuery.write(sql, "parquet", folder + "/hot_1");
              String cold = CachedQuery.write(sql, "parquet", folder + "/hot_not");
              assertThatThrownBy(() -> sql.sql("WARM INPUT CACHE FOR " + hot))
                  .hasMessageContaining(CachedQuery.ENABLED);
              sql.conf().set("spark.rpmem.inputcache.enabled", " TRUE ");
              sql.conf()
                  .set(
                      "spark.rpmem.inputCache.include",
                      "s3a://a/b, file://" + folder + "/{hot,warm}_*/");
              sql.conf().set("spark.rpmem.inputCache.exclude", "*_not");
              sql.sql("-- Only one column.\r\nWARM INPUT CACHE AS SELECT a FROM " + hot);
              assertThat(CachedQuery.run(sql, "SELECT bit_xor(a) FROM " + hot).missBytes())
                  .isZero();
              assertThat(CachedQuery.scan(sql, hot).missBytes()).isBetween(1_500_000L, 3_000_000L);
              sql.sql("DROP INPUT CACHE");
              sql.sql("WARM INPUT CACHE FOR " + hot);
              assertThat(CachedQuery.scan(sql, hot).missBytes()).isZero();

              assertThat(sql.sql("EXPLAIN SELECT max(a) FROM " + hot).first().getString(0))
                  .contains("RpmemCachedScan file:" + folder + "/hot_1");
              assertThat(CachedQuery.scan(sql, cold).plan()).doesNotContain("RpmemCachedScan");
              assertThatThrownBy(() -> sql.sql("WARM INPUT CACHE FOR " + cold))
                  .hasMessageContaining("inputCache.exclude");
              assertThatThrownBy(() -> sql.sql("DROP INPUT CACHE " + hot))
                  .hasMessageContaining("DROP INPUT CACHE [FOR table]");
              sql.conf().set("spark.rpmem.inputCache.exclude", "[a");
              assertThatThrownBy(() -> CachedQuery.scan(sql, hot))
                  .hasMessageContaining("inputCache.exclude has '[a'");
            });
  }

  @Test
  void aRewrittenTableIsReadAnewAndPlansKeepTheirReuseAndPruning() throws Exception {
    String folder = drivers.spark().folder("input-plans").toString();
    drivers
        .ours(SparkSettings.LOCAL)
        .run(
            driver -> {
              SparkSession sql = driver.sql();
              sql.conf().set(CachedQuery.ENABLED, true);
              String facts = CachedQuery.write(sql, "parquet", folder + "/facts");
              String names = "parquet.`" + folder + "/names`";
              for (String name : List.of("one", "two")) {
                sql.sql("SELECT 1 AS p, '%s' AS name".formatted(name))
                    .write()
                    .mode("overwrite")
                    .parquet(folder + "/" + name);
                Path file =
                    TestDriver.filesUnder(Path.of(folder, name)).stream()
                        .filter(f -> f.toString().endsWith(".parquet"))
                        .findAny()
                        .get();
                Files.write(
                    Files.createDirectories(Path.of(folder, "names")).resolve("same.parquet"),
                    Files.readAllBytes(file));
                assertThat(CachedQuery.run(sql, "SELECT name FROM " + names).rows())
                    .containsExactly(name);
              }

              CachedQuery pruned =
                  CachedQuery.run(
                      sql,
                      "SELECT count(a) FROM %s JOIN %s USING (p) WHERE name = 'two'"
                          .formatted(facts, names));
              assertThat(pruned.rows()).containsExactly("150000");
              assertThat(pruned.files()).as(pruned.plan()).isEqualTo(3);
              String twice =
                  "WITH t AS (SELECT a %% 9 AS k, count(*) AS n FROM %s GROUP BY 1) SELECT * FROM t"
                      + " UNION ALL SELECT * FROM t";
              assertThat(CachedQuery.run(sql, twice.formatted(facts)).plan())
                  .contains("ReusedExchange");
            });
  }
}
