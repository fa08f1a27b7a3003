package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.driver.TestDriver;
import io.rpmem.it.launch.DriverProcess;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.Heavy;
import io.rpmem.it.launch.OnSpark;
import io.rpmem.it.launch.SparkInstall;
import io.rpmem.it.servers.Servers;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Spark on {@code rpmem://}, with the ZooKeeper client and the Hadoop that this Spark ships. */
@OnSpark
@Order(104)
class PoolFileSystemTest {
  private static final String ROWS =
      "SELECT id, concat('v', xxhash64(id)) AS v, id % 3 AS p FROM range(0, 50000, 1, 3)";

  private static Servers servers;
  private static SparkSettings files;

  @BeforeAll
  static void startTheServers(Drivers drivers) throws Exception {
    servers = new Servers(drivers, "file-system");
    files = servers.startFileSystem();
  }

  @AfterAll
  static void killTheServers() {
    servers.close();
  }

  /** The jar comes with {@code --jars} alone, also on Spark 3.5. */
  @Test
  void tablesAndAStreamWorkWithoutOurManager(Drivers drivers) throws Exception {
    String jar = SparkInstall.productJar().toString();
    try (DriverProcess application =
        drivers.launch(
            "stock-on-rpmem",
            base ->
                drivers
                    .spark()
                    .base(java.nio.file.Path.of(base.get("spark.local.dir")).getParent())
                    .with("spark.jars", jar),
            command -> {})) {
      application
          .session(SparkSettings.LOCAL.withAll(files))
          .run(
              driver -> {
                assertThat(driver.sc().getConf().contains("spark.shuffle.manager")).isFalse();
                writeAndReadTables(driver, "rpmem://stock/tables");
                resumeAStream(driver, "rpmem://stock/stream");
              });
      assertThat(application.folder().resolve("driver.log"))
          .content()
          .doesNotContain("Could not use FileContext");
    }
  }

  @Heavy
  @Test
  void executorsKeepTablesAndTheirShuffleThere(Drivers drivers) throws Exception {
    try (DriverProcess application = drivers.launch("ours-on-rpmem", base -> base, command -> {})) {
      application
          .session(
              SparkSettings.CLUSTER
                  .withAll(files)
                  .withAll(FileShuffleContract.in("rpmem://ours/shuffle")))
          .run(
              driver -> {
                writeAndReadTables(driver, "rpmem://ours/tables");
                assertThat(driver.gauges().get("fileSystemBytes")).isPositive();
              });
    }
  }

  private static void writeAndReadTables(TestDriver driver, String root) throws Exception {
    SparkSession sql = driver.sql("sources.partitionOverwriteMode=dynamic");
    Dataset<Row> rows = sql.sql(ROWS);
    for (String format : List.of("parquet", "orc")) {
      String table = root + "/" + format;
      rows.write().format(format).partitionBy("p").save(table);
      rows.where("p = 1").write().mode("overwrite").format(format).partitionBy("p").save(table);

      assertThat(digest(sql.read().format(format).load(table))).isEqualTo(digest(rows));
    }
    assertThat(driver.events().sum(task -> task.inputMetrics().bytesRead())).isGreaterThan(500_000);
    assertThat(driver.events().sum(task -> task.outputMetrics().bytesWritten()))
        .isGreaterThan(500_000);
  }

  private static String digest(Dataset<Row> rows) {
    return rows.selectExpr("count(*)", "sum(hash(id, v, int(p)))").head().toString();
  }

  /** The second query counts on from the state that the first has left. */
  private static void resumeAStream(TestDriver driver, String root) throws Exception {
    SparkSession sql = driver.sql("shuffle.partitions=2", "streaming.checkpointLocation=" + root);
    for (long round = 1; round <= 2; round++) {
      sql.range(0, 100, 1, 1)
          .selectExpr("id % 2 AS k")
          .write()
          .mode("append")
          .json(root + "/input");
      StreamingQuery query =
          sql.readStream()
              .schema("k LONG")
              .json(root + "/input")
              .groupBy("k")
              .count()
              .writeStream()
              .outputMode("complete")
              .format("memory")
              .queryName("counts")
              .trigger(Trigger.AvailableNow())
              .start();
      query.awaitTermination();

      assertThat(Stream.of(query.recentProgress()).mapToLong(batch -> batch.numInputRows()).sum())
          .isEqualTo(100);
      assertThat(sql.table("counts").collectAsList())
          .extracting(row -> row.getLong(1))
          .containsExactly(50 * round, 50 * round);
    }
  }
}
