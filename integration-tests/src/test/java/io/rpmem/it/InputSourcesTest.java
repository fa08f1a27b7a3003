package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.jobs.CachedQuery;
import io.rpmem.it.launch.DriverProcess;
import io.rpmem.it.launch.DriverSession;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.Heavy;
import io.rpmem.it.launch.OnSpark;
import io.rpmem.it.launch.Slow;
import io.rpmem.it.launch.SparkInstall;
import io.rpmem.testkit.HttpLink;
import io.rpmem.testkit.S3Server;
import java.time.Duration;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** The input cache and indexes over a real HDFS and a real S3 server. */
@OnSpark
@Heavy
@Slow
class InputSourcesTest {
  @Test
  void hdfs(Drivers drivers) throws Exception {
    Configuration conf = new Configuration();
    try (MiniDFSCluster hdfs =
        new MiniDFSCluster.Builder(conf, drivers.spark().folder("hdfs").toFile()).build()) {
      String root = hdfs.getURI().toString();
      drivers.ours(SparkSettings.LOCAL).run(driver -> assertCachesAndIndexes(driver.sql(), root));

      // Another user may list the files, and read all but one.
      FileSystem fs = hdfs.getFileSystem();
      fs.setPermission(new Path("/one/same.parquet"), new FsPermission((short) 0600));
      drivers
          .ours(SparkSettings.LOCAL)
          .run(
              driver -> {
                driver.allowFailures();
                SparkSession sql = driver.sql();
                sql.conf().set(CachedQuery.ENABLED, true);
                sql.table("parquet.`" + root + "/one`").createTempView("one");
                assertThat(CachedQuery.scan(sql, "one").missBytes()).isZero();
                var owner = UserGroupInformation.getLoginUser();
                // A task reads as the user that its process has logged in as.
                UserGroupInformation.setLoginUser(
                    UserGroupInformation.createRemoteUser("stranger"));
                try {
                  assertThatThrownBy(() -> CachedQuery.scan(sql, "one"))
                      .hasStackTraceContaining("Permission denied");
                } finally {
                  UserGroupInformation.setLoginUser(owner);
                }
              });
    }
  }

  @Test
  void s3(Drivers drivers) throws Exception {
    assumeTrue(
        S3Server.classPath() != null, "scripts/test-spark installs S3 if this class is named");
    try (var server = new S3Server(drivers.spark().folder("s3-server"));
        var link = new HttpLink(server.port, Duration.ofMillis(5), 1_000_000_000);
        DriverProcess application =
            drivers.launch(
                "s3",
                base -> SparkInstall.onClassPath(base, S3Server.classPath()),
                command -> {})) {
      DriverSession session =
          application.session(
              SparkSettings.LOCAL
                  .withAll(new SparkSettings(S3Server.settings(link.port())))
                  // The default stream of Hadoop 3.5 fails on a rewritten file, in stock Spark too.
                  .with("spark.hadoop.fs.s3a.input.stream.type", "classic"));
      session.run(driver -> assertCachesAndIndexes(driver.sql(), S3Server.BUCKET));

      session.run(
          driver -> {
            SparkSession sql = driver.sql();
            sql.conf().set(CachedQuery.ENABLED, true);
            sql.read()
                .schema("a LONG, b LONG")
                .parquet(S3Server.BUCKET + "/parquet")
                .createGlobalTempView("known");
            CachedQuery.scan(sql, "global_temp.known");
          });
      HttpLink.Traffic before = link.traffic();
      session.run(
          driver -> {
            SparkSession sql = driver.sql();
            sql.conf().set(CachedQuery.ENABLED, true);
            assertThat(CachedQuery.scan(sql, "global_temp.known").hitBytes())
                .isGreaterThan(4_000_000);
          });
      assertThat(link.traffic().since(before).reads()).isZero();
      assertThat(link.traffic().since(before).requests()).as("one for each file").isEqualTo(4);

      session.run(
          driver -> {
            driver.allowFailures();
            SparkSession lister = driver.sql();
            lister.conf().set(CachedQuery.ENABLED, true);
            lister.conf().set("fs.s3a.impl.disable.cache", true);
            lister.table("parquet.`" + S3Server.BUCKET + "/parquet`").createTempView("listed");
            assertThat(CachedQuery.scan(lister, "listed").missBytes()).isZero();
            lister.conf().set("fs.s3a.access.key", S3Server.LISTER);
            assertThatThrownBy(() -> CachedQuery.scan(lister, "listed"))
                .hasStackTraceContaining("AccessDenied");
          });
    }
  }

  private static void assertCachesAndIndexes(SparkSession sql, String root) throws Exception {
    for (String format : List.of("parquet", "orc")) {
      String table = CachedQuery.write(sql, format, root + "/" + format);
      CachedQuery.assertCachedOnce(sql, table);
      sql.sql("CREATE OINDEX by_a ON %s (a)".formatted(table));
      CachedQuery point =
          CachedQuery.run(sql, "SELECT id FROM " + table + " WHERE a = xxhash64(7L)");
      assertThat(point.rows()).containsExactly("7");
      assertThat(point.files()).isEqualTo(1);
    }
    // The same name and the same length, and this write reads through the cache.
    FileSystem fs = new Path(root + "/").getFileSystem(sql.sparkContext().hadoopConfiguration());
    Path same = new Path(root + "/one/same.parquet");
    for (int value = 1; value <= 2; value++) {
      sql.sql("SELECT 1L AS a, %dL AS b FROM parquet.`%s/parquet` LIMIT 1".formatted(value, root))
          .write()
          .mode("overwrite")
          .parquet(root + "/next");
      FileUtil.copy(
          fs,
          fs.globStatus(new Path(root + "/next/part-*"))[0].getPath(),
          fs,
          same,
          false,
          fs.getConf());
      sql.sql("CREATE OINDEX IF NOT EXISTS by_b ON parquet.`%s/one` (b)".formatted(root));
      assertThat(
              CachedQuery.scan(sql, "parquet.`%s/one` WHERE b = %d".formatted(root, value)).rows())
          .containsExactly("1|1|" + value);
    }
  }
}
