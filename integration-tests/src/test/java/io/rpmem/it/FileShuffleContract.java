package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.it.driver.Executor;
import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.driver.TestDriver;
import io.rpmem.it.jobs.JobAnswer;
import io.rpmem.it.jobs.Payload;
import io.rpmem.it.jobs.RddShuffles;
import io.rpmem.it.jobs.TeraSortJob;
import io.rpmem.it.launch.DriverProcess;
import io.rpmem.it.launch.Drivers;
import io.rpmem.testkit.Await;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** What must hold under {@code store=filesystem}, on any file system. */
abstract class FileShuffleContract extends ClusterContract {
  private static final TeraSortJob SORT = ServerContract.SORT;
  private static final String DIR = SparkSettings.PREFIX + "filesystem.dir";

  private final DriverProcess application;
  private final SparkSettings store;

  /** {@code store} has the folder, and what its connector needs. */
  FileShuffleContract(Drivers drivers, DriverProcess application, SparkSettings store) {
    super(drivers, application.session(SparkSettings.CLUSTER.withAll(store)));
    this.application = application;
    this.store = store;
  }

  static SparkSettings in(String folder) {
    return new SparkSettings(Map.of(DIR, folder)).rpmem("store", "filesystem");
  }

  /** Neither its driver nor its executors can load our native library. */
  static DriverProcess launch(
      Drivers drivers, String name, UnaryOperator<SparkSettings> configure) {
    String option = "-Drpmem.native.dir=/absent";
    return drivers.launch(
        name,
        base ->
            configure
                .apply(base)
                .with("spark.driver.extraJavaOptions", option)
                .with("spark.executor.extraJavaOptions", option),
        command -> {});
  }

  @Test
  @Order(1)
  void killingEveryExecutorRecomputesNoMap() {
    JobAnswer answer =
        cluster.call(
            driver -> {
              var sorted = SORT.sorted(driver);
              RddShuffles.runMaps(driver, sorted);
              killEveryExecutor(driver);
              JobAnswer read = TeraSortJob.validate(sorted);
              assertThat(driver.events().successfulMapTasks()).isEqualTo(SORT.maps());
              assertThat(
                      driver
                          .events()
                          .sum(
                              task ->
                                  task.inputMetrics().bytesRead()
                                      + task.outputMetrics().bytesWritten()))
                  .isZero();
              assertThat(driver.gauges().get("fileSystemBytes"))
                  .isEqualTo(
                      driver.events().sum(task -> task.shuffleWriteMetrics().bytesWritten()));
              assertThat(driver.onEachExecutor(Executor::blockFiles).values())
                  .allMatch(List::isEmpty);
              return read;
            });

    assertThat(answer).isEqualTo(drivers.reference(SORT, SORT));
  }

  @Test
  @Order(2)
  void aFileThatIsLostOrDamagedIsComputedAgain() {
    cluster.run(
        driver -> {
          driver.allowFailures();
          for (boolean lost : new boolean[] {true, false}) {
            driver.removeShuffles();
            assertThat(files(driver)).isEmpty();
            var shuffled = RddShuffles.byHash(Payload.rdd(driver.sc(), 2, 1), 2);
            RddShuffles.runMaps(driver, shuffled);
            Path file = files(driver).get(0);
            FileSystem fs = file.getFileSystem(driver.sc().hadoopConfiguration());
            if (lost) {
              fs.delete(file, false);
            } else {
              flipABit(fs, file);
            }

            assertThat(JobAnswer.of(shuffled)).isEqualTo(Payload.answer(2, 1));
          }
          assertThat(driver.events().successfulMapTasks()).isEqualTo(8);
        });
  }

  @Test
  @Order(ServerContract.OWN_CONTEXT)
  void spillsLeaveWithTheirTaskAndTheFolderWithItsApplication() {
    JobAnswer answer =
        application
            .session(
                SparkSettings.SPILLING.withAll(store).with("spark.io.encryption.enabled", true))
            .call(
                driver -> {
                  var sorted = SORT.sorted(driver);
                  driver.keep(sorted);
                  JobAnswer read = TeraSortJob.validate(sorted);
                  assertThat(driver.events().sum(task -> task.diskBytesSpilled())).isPositive();
                  Await.passing(() -> assertThat(Executor.blockFiles()).isEmpty());
                  assertThat(files(driver)).hasSize(SORT.maps());
                  return read;
                });
    assertThat(answer).isEqualTo(drivers.reference(SORT, SORT));

    application
        .session(SparkSettings.LOCAL.withAll(store))
        .run(
            driver -> {
              assertThat(files(driver)).isEmpty();
              Path folder = new Path(driver.sc().getConf().get(DIR));
              FileSystem fs = folder.getFileSystem(driver.sc().hadoopConfiguration());
              // Unlike S3, SeaweedFS goes on listing a prefix that has no object left.
              if (!fs.getScheme().equals("s3a")) {
                assertThat(fs.listStatus(folder)).isEmpty();
              }
            });
  }

  private static void flipABit(FileSystem fs, Path file) throws IOException {
    byte[] bytes;
    try (var in = fs.open(file)) {
      bytes = in.readAllBytes();
    }
    bytes[bytes.length / 3] ^= 1;
    try (var out = fs.create(file, true)) {
      out.write(bytes);
    }
  }

  private static List<Path> files(TestDriver driver) throws IOException {
    Path folder = new Path(driver.sc().getConf().get(DIR));
    List<Path> files = new ArrayList<>();
    for (var all = folder.getFileSystem(driver.sc().hadoopConfiguration()).listFiles(folder, true);
        all.hasNext(); ) {
      files.add(all.next().getPath());
    }
    return files;
  }
}
