package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rpmem.it.driver.DriverJob;
import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.jobs.CachedQuery;
import io.rpmem.it.launch.DriverProcess;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.Heavy;
import io.rpmem.it.launch.OnSpark;
import io.rpmem.it.launch.Slow;
import io.rpmem.it.launch.SparkInstall;
import io.rpmem.it.servers.Servers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** The real Delta, Iceberg and Comet, from Maven Central, beside the product. */
@OnSpark
@Heavy
@Slow
class LibrariesTest {
  private static final SparkSettings STOCK =
      SparkSettings.LOCAL.with("spark.shuffle.manager", "sort");
  private static final SparkSettings CACHING = SparkSettings.LOCAL.with(CachedQuery.ENABLED, true);
  private static final String ROWS =
      "SELECT id, id %% 5 AS p, concat('%s', id) AS v FROM range(%d, %d, 1, 4)";

  private final Drivers drivers;

  LibrariesTest(Drivers drivers) {
    this.drivers = drivers;
  }

  @Test
  void deltaWritesMergesAndCompactsAsOnStockSpark() throws Exception {
    DriverJob<List<String>> job =
        driver -> {
          String table = "delta.`" + Files.createTempDirectory(Path.of("").toAbsolutePath(), "");
          table += "`";
          // Optimized writes are what fetches blocks. A merge into partitions uses them unasked.
          String properties = "TBLPROPERTIES (delta.autoOptimize.optimizeWrite = true)";
          return writeMergeAndCompact(
              driver.sql(), table, "delta", properties, "OPTIMIZE " + table);
        };

    var servers = new Servers(drivers, "delta-servers");
    try (DriverProcess application = launchDelta("delta")) {
      List<String> stock = application.session(STOCK).call(job);
      assertThat(application.session(SparkSettings.CLUSTER).call(fetchingBlocks(job)))
          .isEqualTo(stock);

      servers.add();
      servers.add();
      servers.start();
      SparkSettings pool = servers.use(SparkSettings.CLUSTER, "pool");
      assertThat(application.session(pool).call(fetchingBlocks(job))).isEqualTo(stock);

      assertThat(application.session(CACHING).call(job)).isEqualTo(stock);
      application
          .session(CACHING)
          .run(
              driver -> {
                String table =
                    "delta.`" + Files.createTempDirectory(Path.of("").toAbsolutePath(), "") + "`";
                assertCached(
                    driver.sql(),
                    table,
                    "delta TBLPROPERTIES (delta.enableDeletionVectors = true)");
              });
    } finally {
      servers.close();
    }
  }

  @Test
  void deltaWritesMergesAndTakesConcurrentCommitsOnRpmem() throws Exception {
    var servers = new Servers(drivers, "delta-files");
    try (DriverProcess application = launchDelta("delta-on-rpmem")) {
      application
          .session(SparkSettings.LOCAL.withAll(servers.startFileSystem()))
          .run(
              driver -> {
                String table = "delta.`rpmem://lake/table`";
                SparkSession sql = driver.sql();
                writeMergeAndCompact(sql, table, "delta", "", "OPTIMIZE " + table);

                IntStream.range(0, 8)
                    .parallel()
                    .forEach(
                        i ->
                            sql.sql(
                                "INSERT INTO "
                                    + table
                                    + " "
                                    + ROWS.formatted("d", 30_000 + i, 30_001 + i)));

                assertThat(sql.table(table).where("id >= 30000").count()).isEqualTo(8);
                assertThat(sql.sql("DESCRIBE HISTORY " + table).count()).isEqualTo(4 + 8);
              });
    } finally {
      servers.close();
    }
  }

  private DriverProcess launchDelta(String name) {
    String delta =
        forThisSpark(
            Map.of(
                "3.5",
                "io.delta:delta-spark_2.12:3.3.2",
                "4.3",
                "io.delta:delta-spark_4.3_2.13:4.5.0"));
    SparkSettings settings =
        new SparkSettings(
            Map.of(
                "spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension",
                "spark.sql.catalog.spark_catalog",
                    "org.apache.spark.sql.delta.catalog.DeltaCatalog",
                // Only for speed: the default reads the table's log with 50 tasks.
                "spark.databricks.delta.snapshotPartitions", "2"));
    return launch(name, delta, settings);
  }

  @Test
  void icebergWritesMergesAndCompactsAsOnStockSpark() throws Exception {
    String iceberg =
        forThisSpark(
            Map.of(
                "3.5", "org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.12.0",
                "4.1", "org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0"));
    SparkSettings settings =
        new SparkSettings(
            Map.of(
                "spark.sql.extensions",
                    "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
                "spark.sql.catalog.ice", "org.apache.iceberg.spark.SparkCatalog",
                "spark.sql.catalog.ice.type", "hadoop"));
    DriverJob<List<String>> job =
        driver -> {
          Path warehouse = Files.createTempDirectory(Path.of("").toAbsolutePath(), "");
          return writeMergeAndCompact(
              driver.sql("catalog.ice.warehouse=" + warehouse),
              "ice.db.t",
              "iceberg",
              "",
              "CALL ice.system.rewrite_data_files(table => 'db.t', strategy => 'sort',"
                  + " sort_order => 'id')");
        };

    try (DriverProcess application = launch("iceberg", iceberg, settings)) {
      List<String> stock = application.session(STOCK).call(job);
      assertThat(application.session(SparkSettings.CLUSTER).call(stored(job))).isEqualTo(stock);

      assertThat(application.session(CACHING).call(job)).isEqualTo(stock);
      application
          .session(CACHING)
          .run(
              driver -> {
                Path warehouse = Files.createTempDirectory(Path.of("").toAbsolutePath(), "");
                assertCached(
                    driver.sql("catalog.ice.warehouse=" + warehouse),
                    "ice.db.cached",
                    "iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')");
              });
    }
  }

  private static void assertCached(SparkSession sql, String table, String format) throws Exception {
    sql.sql("CREATE TABLE %s USING %s AS %s".formatted(table, format, CachedQuery.ROWS));
    sql.sql("DELETE FROM " + table + " WHERE id % 1000 = 7");
    sql.sql("DROP INPUT CACHE FOR " + table);
    CachedQuery.assertCachedOnce(sql, table);
    sql.sql("DROP INPUT CACHE");
    sql.sql("WARM INPUT CACHE FOR " + table);
    assertThat(CachedQuery.scan(sql, table).missBytes()).isZero();
    assertThatThrownBy(() -> sql.sql("CREATE OINDEX i ON " + table + " (a)"))
        .hasMessageContaining("can have no index");
  }

  @Test
  void cometKeepsItsOperatorsAndTheDriverSaysThatItsShuffleIsOff() throws Exception {
    String comet =
        forThisSpark(Map.of("4.1", "org.apache.datafusion:comet-spark-spark4.1_2.13:1.2.0"));
    SparkSettings plugin =
        SparkSettings.LOCAL
            .with("spark.plugins", "org.apache.spark.CometPlugin")
            .with("spark.memory.offHeap.enabled", true)
            .with("spark.memory.offHeap.size", "256m");
    DriverJob<List<String>> job =
        driver -> {
          SparkSession sql = driver.sql();
          Path table = Files.createTempDirectory(Path.of("").toAbsolutePath(), "").resolve("t");
          sql.sql(ROWS.formatted("a", 0, 10_000)).write().parquet(table.toString());
          var sums =
              sql.sql(
                  "SELECT p, max(id) FROM parquet.`%s` WHERE id > 9 GROUP BY p".formatted(table));
          List<String> rows = sums.collectAsList().stream().map(Object::toString).sorted().toList();
          assertThat(sums.queryExecution().executedPlan().toString().contains("CometFilter"))
              .as("Comet runs the filter")
              .isEqualTo(driver.sc().getConf().contains("spark.plugins"));
          return rows;
        };

    try (DriverProcess application = launch("comet", comet, new SparkSettings(Map.of()))) {
      List<String> stock = application.session(STOCK).call(job);
      assertThat(application.session(plugin).call(stored(job))).hasSize(5).isEqualTo(stock);
      assertThat(application.folder().resolve("driver.log"))
          .content()
          .contains("RPMem Shuffle has set spark.comet.shuffle.enabled=false");
    }
  }

  /** Returns each partition's rows and files after each step. */
  private static List<String> writeMergeAndCompact(
      SparkSession sql, String table, String format, String properties, String compact) {
    List<String> states = new ArrayList<>();
    sql.sql(
        "CREATE TABLE %s USING %s PARTITIONED BY (p) %s AS %s"
            .formatted(table, format, properties, ROWS.formatted("a", 0, 10_000)));
    assertThat(describe(sql, table, states)).isEqualTo(10_000);
    sql.sql(
        """
        MERGE INTO %s t USING (%s) s ON t.id = s.id
        WHEN MATCHED AND s.id %% 2 = 0 THEN DELETE
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT *\
        """
            .formatted(table, ROWS.formatted("b", 9_000, 12_000)));
    assertThat(describe(sql, table, states)).isEqualTo(11_500);
    // Iceberg compacts a partition only once it has five files.
    int appends = format.equals("iceberg") ? 4 : 1;
    for (int i = 0; i < appends; i++) {
      sql.sql("INSERT INTO " + table + " " + ROWS.formatted("c", 20_000, 20_100));
    }
    sql.sql(compact);
    assertThat(describe(sql, table, states)).isEqualTo(11_500 + 100 * appends);
    assertThat(states.subList(10, 15)).allMatch(partition -> partition.endsWith(" in 1 files"));
    return states;
  }

  /** Adds a line for each partition, and returns the table's number of rows. */
  private static long describe(SparkSession sql, String table, List<String> states) {
    var partitions =
        sql.sql(
                """
                SELECT p, count(*), sum(hash(id, v)), count(DISTINCT file)
                FROM (SELECT *, input_file_name() AS file FROM %s) GROUP BY p ORDER BY p\
                """
                    .formatted(table))
            .collectAsList();
    for (var p : partitions) {
      states.add(
          "%s: %s rows with hash %s in %s files".formatted(p.get(0), p.get(1), p.get(2), p.get(3)));
    }
    return partitions.stream().mapToLong(p -> p.getLong(1)).sum();
  }

  /** Makes sure that the job's shuffles were the product's. */
  private static <T> DriverJob<T> stored(DriverJob<T> job) {
    return driver -> {
      T result = job.run(driver);
      Map<String, Long> gauges = driver.gauges();
      assertThat(gauges.get("inPlaceBytes") + gauges.get("mappedBytes") + gauges.get("fabricBytes"))
          .isPositive();
      return result;
    };
  }

  /** Makes sure that an executor served the job's blocks, and said so. */
  private static <T> DriverJob<T> fetchingBlocks(DriverJob<T> job) {
    return driver -> {
      T result = job.run(driver);
      Path work = Path.of(System.getenv("SPARK_HOME"), "work", driver.sc().sc().applicationId());
      var logs = new StringBuilder();
      for (String executor : driver.onEachExecutor(() -> true).keySet()) {
        logs.append(Files.readString(work.resolve(executor).resolve("stderr")));
      }
      assertThat(logs).contains("through Spark's block manager");
      return result;
    };
  }

  private String forThisSpark(Map<String, String> artifacts) {
    String line = drivers.spark().line();
    assumeTrue(artifacts.containsKey(line), "Tested only on Spark " + artifacts.keySet());
    return artifacts.get(line);
  }

  private DriverProcess launch(String name, String artifact, SparkSettings library) {
    return drivers.launch(
        name,
        settings ->
            settings
                .withAll(library)
                .with("spark.jars.packages", artifact)
                // Delta needs these only for tables in a Unity Catalog.
                .with(
                    "spark.jars.excludes",
                    "io.unitycatalog:unitycatalog-client,io.unitycatalog:unitycatalog-hadoop")
                .with("spark.jars.ivySettings", SparkInstall.resource("ivysettings.xml")),
        command -> {});
  }
}
