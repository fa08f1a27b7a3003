package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.it.driver.Executor;
import io.rpmem.it.driver.Settings;
import io.rpmem.it.jobs.Payload;
import io.rpmem.it.jobs.Shuffles;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.Launch;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Two executors that reach each other only through libfabric, with compression on. */
@Order(10)
class FabricPathTest extends ClusterContract {
  FabricPathTest(Drivers drivers) {
    super(drivers, Settings.FABRIC);
  }

  @Test
  void everyForeignByteComesByOneSidedReadAndNoFileIsWritten() {
    cluster.run(driver -> assertForeignBytesCameBy(driver, "fabricBytes", "mappedBytes"));
  }

  @Test
  void eachExecutorLogsItsMediumProviderAndPathOnce() {
    cluster.run(
        driver -> {
          Shuffles.byHash(Payload.rdd(driver.sc(), 4, 1), 2).count();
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
        });
  }

  @Test
  void pmempoolAcceptsAPoolThatHoldsMapOutput() throws Exception {
    Path folder = drivers.spark().folder("pmempool");
    String copy = folder.resolve("pool").toString();
    cluster.run(
        driver -> {
          var shuffled = Shuffles.byHash(Shuffles.oneMapPerExecutor(driver, 4), 2);
          Shuffles.runMaps(shuffled);
          // A copy, because libpmemobj locks a pool while it is open.
          Files.copy(driver.pools().get(0), Path.of(copy));
          Reference.reachabilityFence(shuffled);
        });

    String info =
        Launch.output(new ProcessBuilder("pmempool", "info", "-s", copy), folder.resolve("info"));
    String check =
        Launch.output(new ProcessBuilder("pmempool", "check", "-v", copy), folder.resolve("check"));
    Files.delete(Path.of(copy));

    assertThat(info).contains("PMEM OBJ Header").containsPattern("Number of objects\\s*: [1-9]");
    assertThat(check).contains(copy + ": consistent");
  }
}
