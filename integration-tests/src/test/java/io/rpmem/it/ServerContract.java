package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.it.driver.Executor;
import io.rpmem.it.driver.Flags;
import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.jobs.JobAnswer;
import io.rpmem.it.jobs.Payload;
import io.rpmem.it.jobs.RandomJob;
import io.rpmem.it.jobs.RddShuffles;
import io.rpmem.it.jobs.TeraSortJob;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.servers.Servers;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.ExecutorDecommission;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.TaskLocation;
import org.apache.spark.util.TaskCompletionListener;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import scala.Option;

/** What must hold wherever map output is kept on servers. */
abstract class ServerContract extends ClusterContract {
  /** After the tests that have no order, which share the cluster. */
  static final int OWN_CONTEXT = Order.DEFAULT + 1;

  static final TeraSortJob SORT = new TeraSortJob(4);

  private final Servers servers;
  private final String placement;
  private final int replicas;

  ServerContract(Drivers drivers, Servers servers, String placement, int replicas) {
    super(drivers, servers.use(SparkSettings.CLUSTER, placement));
    this.servers = servers;
    this.placement = placement;
    this.replicas = replicas;
  }

  static Stream<RandomJob> jobsWithTheirOwnSettings() {
    return RandomJob.stream(Integer.getInteger("it.jobs", 3));
  }

  @Test
  @Order(1)
  void killingEveryExecutorRecomputesNoMapInAPoolOrInOverflow() throws Exception {
    int mibPerMap = servers.all().size() * Servers.POOL_MIB / replicas / 4 + 2;
    try (var job =
        cluster.start(
            (driver, flags) -> {
              var inPool = SORT.sorted(driver);
              RddShuffles.runMaps(driver, inPool);
              flags.pause("fitted");
              var overflowing = RddShuffles.byHash(Payload.rdd(driver.sc(), 4, mibPerMap), 2);
              RddShuffles.runMaps(driver, overflowing);
              flags.pause("overfilled");

              killEveryExecutor(driver);

              assertThat(JobAnswer.of(overflowing)).isEqualTo(Payload.answer(4, mibPerMap));
              JobAnswer sorted = TeraSortJob.validate(inPool);
              assertThat(driver.events().successfulMapTasks()).isEqualTo(SORT.maps() + 4);
              return sorted;
            })) {
      job.at("fitted", () -> assertThat(servers.total("overflowUsedBytes")).isZero());
      job.at("overfilled", () -> assertThat(servers.total("overflowUsedBytes")).isPositive());
      assertThat(job.result()).isEqualTo(drivers.reference(SORT, SORT));
    }
  }

  /** The executors have only read so far, and now write too. */
  @Test
  @Order(2)
  void eachExecutorLogsItsMediumProviderAndPathOnceAndWritesNoFile() {
    cluster.run(
        driver -> {
          RddShuffles.readOnEachExecutor(
              driver, RddShuffles.byHash(RddShuffles.oneMapPerExecutor(driver, 1), 2));
          assertMediumIsLoggedOnce(driver);
          assertThat(driver.onEachExecutor(Executor::blockFiles).values()).allMatch(List::isEmpty);
          assertThat(driver.pools()).as("embedded pools, with no spill").isEmpty();
        });
  }

  @Test
  @Order(3)
  void removedShufflesAndLostAttemptsAreFreed() throws Exception {
    long copies = replicas;
    try (var job =
        cluster.start(
            (driver, flags) -> {
              driver.allowFailures();
              driver.removeShuffles();
              flags.pause("removed");
              var shuffled =
                  RddShuffles.byHash(
                      Payload.tasks(driver.sc(), 2)
                          .flatMapToPair(
                              map -> {
                                failOnceAfterTheCommit(map, flags);
                                return Payload.records(map, 1);
                              }),
                      2);
              driver.keep(shuffled);
              JobAnswer answer = JobAnswer.of(shuffled);
              assertThat(driver.events().failures()).hasSize(1);
              flags.pause("retried");
              return answer;
            })) {
      job.at("removed", () -> servers.awaitMaps(0));
      job.at("committed", () -> servers.awaitMaps(2 * copies));
      job.at("retried", () -> servers.awaitMaps(2 * copies));
      assertThat(job.result()).isEqualTo(Payload.answer(2, 1));
    }
  }

  /** On YARN, the scheduler would look up each made-up name in DNS. */
  @Test
  void theSchedulerSeesNoMadeUpHost() {
    cluster.run(
        driver -> {
          var shuffled = RddShuffles.byHash(Payload.rdd(driver.sc(), 2, 1), 2);
          MapStatus[] maps = RddShuffles.runMaps(driver, shuffled);
          String executorHost = driver.events().tasks().get(0).taskInfo().host();
          assertThat(maps)
              .extracting(map -> TaskLocation.apply(map.location().host()).host())
              .isSubsetOf(executorHost, "0.0.0.0");
        });
  }

  @Test
  void aLostOrDecommissionedHostTakesNoOutputWithIt() {
    cluster.run(
        driver -> {
          var shuffled = RddShuffles.byHash(RddShuffles.oneMapPerExecutor(driver, 1), 2);
          RddShuffles.runMaps(driver, shuffled);
          // What the scheduler is told of these events. Its event loop handles them before the job.
          var scheduler = driver.sc().sc().dagScheduler();
          String host = driver.events().tasks().get(0).taskInfo().host();
          scheduler.workerRemoved("worker", host, "test");
          scheduler.executorLost("gone", new ExecutorDecommission(Option.apply(host), "test"));

          assertThat(JobAnswer.of(shuffled)).isEqualTo(Payload.answer(2, 1));
          assertThat(driver.events().successfulMapTasks()).isEqualTo(2);
        });
  }

  /** SQL's clean-up removes a shuffle that may be used again, so its id is written twice. */
  @Test
  void aShuffleThatIsRemovedAndThenReusedIsComputedAgain() throws Exception {
    try (var job =
        cluster.start(
            (driver, flags) -> {
              driver.removeShuffles();
              var shuffled = RddShuffles.byHash(Payload.rdd(driver.sc(), 8, 1), 1);
              RddShuffles.runMaps(driver, shuffled);
              int id = RddShuffles.behind(shuffled).shuffleId();
              driver.sc().sc().shuffleDriverComponents().removeShuffle(id, true);
              flags.pause("removed");

              JobAnswer answer = JobAnswer.of(shuffled);
              assertThat(driver.events().successfulMapTasks()).isEqualTo(16);
              return answer;
            })) {
      job.at("removed", () -> servers.awaitMaps(0));
      assertThat(job.result()).isEqualTo(Payload.answer(8, 1));
    }
  }

  @Order(OWN_CONTEXT)
  @ParameterizedTest
  @MethodSource("jobsWithTheirOwnSettings")
  void randomSettingsGiveStockAnswers(RandomJob job) {
    assertThat(drivers.ours(servers.use(job.settings(), placement)).call(job))
        .as("%s", job.settings())
        .isEqualTo(drivers.reference(job, job));
  }

  @Test
  @Order(OWN_CONTEXT + 1)
  void spillsLeaveWithTheirTaskAndTheEndOfTheApplicationFreesTheRest() throws Exception {
    int embeddedStores = placement.equals("pool") ? 0 : 1;
    try (var job =
        drivers
            .ours(
                servers
                    .use(SparkSettings.SPILLING, placement)
                    .rpmem("spillToPool", embeddedStores == 0))
            .start(
                (driver, flags) -> {
                  var sorted = SORT.sorted(driver);
                  driver.keep(sorted);
                  JobAnswer answer = TeraSortJob.validate(sorted);
                  assertThat(driver.events().sum(task -> task.diskBytesSpilled())).isPositive();
                  assertThat(driver.stores()).as("embedded stores").hasSize(embeddedStores);
                  flags.pause("sorted");
                  return answer;
                })) {
      job.at("sorted", () -> servers.awaitMaps((long) SORT.maps() * replicas));
      assertThat(job.result()).isEqualTo(drivers.reference(SORT, SORT));
    }

    drivers.ours().stopContext();

    servers.awaitMaps(0);
  }

  private static void failOnceAfterTheCommit(int map, Flags flags) {
    if (map == 0 && TaskContext.get().attemptNumber() == 0) {
      TaskContext.get()
          .addTaskCompletionListener(
              (TaskCompletionListener)
                  task -> {
                    flags.pause("committed");
                    throw new IllegalStateException("This attempt is meant to lose");
                  });
    }
  }
}
