package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.it.driver.DriverJob;
import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.driver.TestDriver;
import io.rpmem.it.jobs.CachedQuery;
import io.rpmem.it.jobs.RandomFilter;
import io.rpmem.it.launch.DriverSession;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.OnSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code CREATE OINDEX}, and the scans that use it. */
@OnSpark
@Order(62)
class IndexTest {
  private static final int FILTERS = 10;

  private final Drivers drivers;

  IndexTest(Drivers drivers) {
    this.drivers = drivers;
  }

  /** {@code -Dit.jobs=N} runs more queries. */
  @ParameterizedTest
  @ValueSource(strings = {"parquet BTREE", "orc BITMAP"})
  void randomFiltersGiveStockSparksRowsAsFilesChange(String kind) throws Exception {
    String format = kind.split(" ", -1)[0];
    String folder = drivers.spark().folder("index-" + format).toString();
    String table = format + ".`" + folder + "`";
    var random =
        new RandomFilter(Long.getLong("it.seed", 1) + kind.hashCode(), format.equals("parquet"));
    boolean collates = drivers.spark().isAtLeast("4");
    DriverSession ours = drivers.ours(SparkSettings.LOCAL);
    String first = random.rows(0, RandomFilter.FILES, collates);
    ours.run(
        driver -> {
          driver.sql().sql(first).write().format(format).mode("overwrite").save(folder);
          driver
              .sql()
              .sql(
                  "CREATE OINDEX numbers ON %s (i, d, f, m) USING %s"
                      .formatted(table, kind.split(" ", -1)[1]));
          driver
              .sql()
              .sql(
                  "CREATE OINDEX others ON %s (s, c, t, b) USING %s"
                      .formatted(table, kind.split(" ", -1)[1]));
        });
    assertLikeStock(random, table, RandomFilter.FILES);

    // One file goes, one is rewritten in place with its old time, and one is new.
    String more = random.rows(100, 2, collates);
    ours.run(driver -> driver.sql().sql(more).write().format(format).save(folder + "/_more"));
    List<Path> files = dataFiles(Path.of(folder));
    List<Path> others = dataFiles(Path.of(folder, "_more"));
    Files.delete(files.get(0));
    var time = Files.getLastModifiedTime(files.get(1));
    Files.delete(files.get(1).resolveSibling("." + files.get(1).getFileName() + ".crc"));
    Files.setLastModifiedTime(Files.write(files.get(1), Files.readAllBytes(others.get(0))), time);
    Files.copy(others.get(1), Path.of(folder, "new." + format));
    assertThat(
            ours.call(driver -> CachedQuery.run(driver.sql(), "SHOW OINDEX FROM " + table)).rows())
        .hasSize(2)
        .allMatch(row -> row.contains("|" + (files.size() - 2) + "|2|"));
    assertLikeStock(random, table, files.size());

    ours.run(driver -> driver.sql().sql("REFRESH OINDEX ON " + table));
    assertThat(
            ours.call(driver -> CachedQuery.run(driver.sql(), "SHOW OINDEX FROM " + table)).rows())
        .allMatch(row -> row.contains("|" + files.size() + "|0|"));
    assertLikeStock(random, table, files.size());
  }

  private void assertLikeStock(RandomFilter random, String table, int files) {
    for (int job = 0; job < Integer.getInteger("it.jobs", 1); job++) {
      String sql = random.query("t", FILTERS);
      DriverJob<CachedQuery> query =
          driver -> {
            SparkSession session =
                driver.sql(
                    "codegen.wholeStage=false",
                    "optimizer.inSetConversionThreshold=" + sql.length() % 5);
            session.table(table).createTempView("t");
            return CachedQuery.run(session, sql);
          };
      CachedQuery ours = drivers.ours(SparkSettings.LOCAL).call(query);
      CachedQuery stock = drivers.stock(SparkSettings.LOCAL).call(query);
      assertThat(ours.rows()).as(sql).isNotEmpty().isEqualTo(stock.rows());
      assertThat(ours.files())
          .as("files read, of %d for each filter", files)
          .isLessThan(stock.files());
    }
  }

  @Test
  void aPointQueryReadsOneFileAndADamagedIndexIsOnlySlower() throws Exception {
    String folder = drivers.spark().folder("index-point").toString();
    drivers
        .ours(SparkSettings.LOCAL)
        .run(
            driver -> {
              SparkSession sql = driver.sql();
              CachedQuery.write(sql, "parquet", folder);
              sql.sql("CREATE TABLE points USING parquet LOCATION '%s'".formatted(folder));
              sql.sql("ALTER TABLE points RECOVER PARTITIONS");
              sql.sql("/* first */ create oindex if not exists By_A on default.`points`(A);");
              String point = "SELECT id FROM points WHERE a = xxhash64(7L)";
              CachedQuery found = CachedQuery.run(sql, point);
              assertThat(found.rows()).containsExactly("7");
              assertThat(found.files()).isEqualTo(1);
              sql.conf().set(CachedQuery.ENABLED, true);
              assertThat(sql.sql("EXPLAIN " + point + " GROUP BY id").first().getString(0))
                  .contains("RpmemCachedScan", "OINDEX by_a keeps 1 of 4 indexed files");
              assertThat(CachedQuery.run(sql, point + " AND p = 0").files()).isZero();
              sql.conf().set("spark.rpmem.index.enabled", false);
              assertThat(CachedQuery.run(sql, point).files()).isEqualTo(4);
              sql.conf().set("spark.rpmem.index.enabled", true);

              Map.of(
                      "CREATE OINDEX by_a ON points (b)", "already",
                      "CREATE OINDEX i ON points (p)", "partition column",
                      "CREATE OINDEX i ON points (z)", "Choose from id, a, b",
                      "CREATE OINDEX i ON points (a) USING HASH",
                          "Expected BTREE or BITMAP at 'HASH'",
                      "CREATE OINDEX `../i` ON points (a)", "cannot name an index",
                      "DROP OINDEX i ON points", "It has by_a")
                  .forEach(
                      (text, error) ->
                          assertThatThrownBy(() -> sql.sql(text)).hasMessageContaining(error));

              for (Path file : TestDriver.filesUnder(Path.of(folder, "_oindex"))) {
                if (file.toString().endsWith(".parquet")) {
                  Files.write(file, new byte[(int) Files.size(file)]);
                }
              }
              CachedQuery damaged = CachedQuery.run(sql, point.replace("7L", "8L"));
              assertThat(damaged.rows()).containsExactly("8");
              assertThat(damaged.files()).isEqualTo(4);

              sql.sql("DROP OINDEX by_a ON points");
              sql.sql("DROP OINDEX IF EXISTS by_a ON points");
              assertThat(TestDriver.filesUnder(Path.of(folder, "_oindex"))).isEmpty();
              sql.sql("DROP TABLE points");
            });
  }

  private static List<Path> dataFiles(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(file -> file.getFileName().toString().startsWith("part-"))
          .sorted()
          .toList();
    }
  }
}
