package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.it.driver.DriverJob;
import io.rpmem.it.driver.Executor;
import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.driver.TestDriver;
import io.rpmem.it.jobs.BlockFetch;
import io.rpmem.it.jobs.Format;
import io.rpmem.it.jobs.Outcome;
import io.rpmem.it.jobs.Payload;
import io.rpmem.it.jobs.RandomJob;
import io.rpmem.it.jobs.RddJob;
import io.rpmem.it.jobs.RddShuffles;
import io.rpmem.it.jobs.SqlJob;
import io.rpmem.it.launch.DriverSession;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.OnSpark;
import io.rpmem.testkit.Await;
import io.rpmem.testkit.Child;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import scala.Tuple2;

/** What must hold on separate executors, whichever path carries the bytes between them. */
@OnSpark
abstract class ClusterContract {
  private static final int ROWS = 9_000;

  final Drivers drivers;
  final DriverSession cluster;

  ClusterContract(Drivers drivers, SparkSettings settings) {
    this(drivers, drivers.ours(settings));
  }

  ClusterContract(Drivers drivers, DriverSession cluster) {
    this.drivers = drivers;
    this.cluster = cluster;
  }

  static Stream<Arguments> dependencies() {
    return Stream.of(RddJob.values())
        .flatMap(job -> Stream.of(Format.values()).map(format -> Arguments.of(job, format)));
  }

  static Stream<RandomJob> randomJobs() {
    return RandomJob.stream(3);
  }

  @ParameterizedTest
  @MethodSource("dependencies")
  void everyKindOfDependencyGivesStockAnswersAndMetrics(RddJob job, Format format) {
    DriverJob<Outcome> run = driver -> Outcome.of(driver, job.run(driver.sc(), format, ROWS));

    assertLikeStock(cluster.call(run), drivers.reference(job, run));
  }

  @Test
  void sqlRowsGiveStockAnswersAndMetrics() {
    SqlJob query = SqlJob.of("SELECT /*+ REPARTITION(5, k) */ * FROM facts");

    assertLikeStock(cluster.call(query).outcome(), drivers.reference(query, query).outcome());
  }

  @Test
  void aLibraryFetchesBlocksThroughTheBlockManager() {
    cluster.run(BlockFetch.withEverySerializer(ROWS));
  }

  @ParameterizedTest
  @MethodSource("randomJobs")
  void randomJobsGiveStockAnswers(RandomJob job) {
    assertThat(cluster.call(job)).isEqualTo(drivers.reference(job, job));
  }

  /**
   * Shuffles 16 MiB from every executor to every executor. Each record names its writer, so the
   * bytes that crossed are counted without trusting the product.
   */
  static void assertForeignBytesCameBy(TestDriver driver, String used, String unused)
      throws Exception {
    int executors = driver.executorCount();
    Map<String, Long> before = driver.gauges();
    long foreignBytes =
        RddShuffles.byHash(
                RddShuffles.oneMapPerExecutor(driver, 16 / executors)
                    .mapValues(bytes -> new Tuple2<>(Executor.id(), bytes)),
                4)
            .values()
            .map(value -> value._1().equals(Executor.id()) ? 0L : value._2().length)
            .reduce(Long::sum);
    Map<String, Long> grown = driver.gauges();
    before.forEach((name, value) -> grown.merge(name, -value, Long::sum));

    assertThat(foreignBytes).isEqualTo(16L * Payload.MIB / executors * (executors - 1));
    assertThat(grown.get(used)).as(used).isBetween(foreignBytes, foreignBytes * 102 / 100);
    assertThat(grown.get(unused)).as(unused).isZero();
    assertThat(grown.get("fabricReads") > 0).isEqualTo(used.equals("fabricBytes"));
    assertThat(grown.get(used) + grown.get("inPlaceBytes"))
        .as("bytes read by all paths")
        .isEqualTo(driver.events().sum(task -> task.shuffleWriteMetrics().bytesWritten()));
    assertThat(grown.get("fabricBytes"))
        .as("Spark's remote bytes")
        .isEqualTo(driver.events().sum(task -> task.shuffleReadMetrics().remoteBytesRead()));
    assertThat(grown.get("overflowWrittenBytes")).isZero();
    assertThat(driver.onEachExecutor(Executor::blockFiles).values()).allMatch(List::isEmpty);
  }

  static void assertMediumIsLoggedOnce(TestDriver driver) throws Exception {
    var executors = driver.onEachExecutor(() -> new HashMap<>(Executor.gauges()));
    Path logs = Path.of(System.getenv("SPARK_HOME"), "work", driver.sc().sc().applicationId());
    for (var executor : executors.entrySet()) {
      assertThat(Files.readAllLines(logs.resolve(executor.getKey()).resolve("stderr")))
          .filteredOn(line -> line.contains("RPMem Shuffle: medium="))
          .singleElement()
          .asString()
          .contains("medium=" + executor.getValue().get("medium"))
          .contains("provider=" + executor.getValue().get("provider"))
          .containsPattern("path=\\S");
    }
  }

  static void killEveryExecutor(TestDriver driver) throws Exception {
    Map<String, Long> pids = driver.onEachExecutor(Executor::pid);
    for (long pid : pids.values()) {
      Child.signal(pid, "KILL");
    }
    Await.passing(() -> assertThat(driver.events().removedExecutors()).containsAll(pids.keySet()));
  }

  private static void assertLikeStock(Outcome ours, Outcome stock) {
    assertThat(ours.answer()).isEqualTo(stock.answer());
    assertThat(ours.recordsWritten()).isPositive().isEqualTo(stock.recordsWritten());
    assertThat(ours.recordsRead()).isEqualTo(stock.recordsRead());
    assertThat(ours.localBytesRead() + ours.remoteBytesRead()).isEqualTo(ours.bytesWritten());
    assertThat(ours.bytesWritten()).isPositive();
    assertThat(ours.blocksRead()).isPositive();
    assertThat(ours.writeNanos()).isPositive();
  }
}
