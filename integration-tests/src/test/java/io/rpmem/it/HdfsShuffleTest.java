package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.jobs.JobAnswer;
import io.rpmem.it.jobs.Payload;
import io.rpmem.it.jobs.RddShuffles;
import io.rpmem.it.launch.DriverProcess;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.Heavy;
import io.rpmem.it.launch.Slow;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Map output on a real HDFS. */
@Heavy
@Slow
class HdfsShuffleTest extends FileShuffleContract {
  private static MiniDFSCluster hdfs;
  private static DriverProcess application;

  HdfsShuffleTest(Drivers drivers) {
    super(drivers, application, in(hdfs.getURI() + "/shuffle"));
  }

  @BeforeAll
  static void startHdfs(Drivers drivers) throws IOException {
    hdfs =
        new MiniDFSCluster.Builder(
                new Configuration(), drivers.spark().folder("shuffle-hdfs").toFile())
            .build();
    application = launch(drivers, "on-hdfs", base -> base);
  }

  @AfterAll
  static void stopHdfs() throws IOException {
    try {
      application.close();
    } finally {
      hdfs.close();
    }
  }

  @Test
  @Order(ServerContract.OWN_CONTEXT + 1)
  void aFolderThatCannotBeMadeFailsTheFirstShuffleAndNamesTheSetting() {
    application
        .session(SparkSettings.LOCAL.withAll(in("absent://bucket/shuffle")))
        .run(
            driver ->
                assertThatThrownBy(
                        () -> JobAnswer.of(RddShuffles.byHash(Payload.rdd(driver.sc(), 1, 1), 1)))
                    .hasStackTraceContaining("Set spark.shuffle.rpmem.filesystem.dir to a folder"));
  }
}
