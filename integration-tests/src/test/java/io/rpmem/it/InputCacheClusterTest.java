package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.driver.TestDriver;
import io.rpmem.it.jobs.CachedQuery;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.Heavy;
import io.rpmem.it.launch.OnSpark;
import io.rpmem.it.web.WebPage;
import io.rpmem.testkit.Await;
import java.util.List;
import org.apache.spark.scheduler.TaskInfo;
import org.apache.spark.scheduler.TaskLocality;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Two executors: where their tasks go, and what the UI and the metrics say. */
@OnSpark
@Heavy
@Order(63)
class InputCacheClusterTest {
  @Test
  void tasksFollowTheirPagesAndTheTabAddsUp(Drivers drivers) throws Exception {
    String folder = drivers.spark().folder("input-cluster").resolve("<b>&t").toString();
    drivers
        .ours(
            SparkSettings.CLUSTER
                .with("spark.locality.wait", "30s")
                .with("spark.ui.enabled", true)
                .with("spark.ui.port", 0)
                .with(
                    "spark.metrics.conf.driver.sink.prometheusServlet.class",
                    "org.apache.spark.metrics.sink.PrometheusServlet")
                .with("spark.metrics.conf.driver.sink.prometheusServlet.path", "/prometheus"))
        .run(
            driver -> {
              driver.onEachExecutor(() -> true);
              SparkSession sql = driver.sql("files.minPartitionNum=4");
              String table = CachedQuery.write(sql, "parquet", folder);
              sql.conf().set(CachedQuery.ENABLED, true);
              int earlier = driver.events().tasks().size();
              long cached = CachedQuery.scan(sql, table).missBytes();
              assertThat(scans(driver, earlier))
                  .extracting(TaskInfo::executorId)
                  .contains("0", "1");

              earlier = driver.events().tasks().size();
              for (int run = 0; run < 3; run++) {
                assertThat(CachedQuery.scan(sql, table).missBytes()).isZero();
              }
              assertThat(scans(driver, earlier))
                  .hasSize(12)
                  .extracting(TaskInfo::taskLocality)
                  .containsOnly(TaskLocality.PROCESS_LOCAL());

              String url = driver.sc().sc().uiWebUrl().get();
              Await.passing(
                  () -> {
                    WebPage tab = WebPage.get(url + "/rpmem/");
                    assertThat(tab.html()).contains("&lt;b&gt;&amp;t");
                    assertThat(tab.sum("rpmem-input-cache", "Misses")).isEqualTo(cached);
                    assertThat(tab.sum("rpmem-input-cache", "Hits"))
                        .isGreaterThanOrEqualTo(3 * cached);
                    assertThat(tab.sum("rpmem-input-cache", "Cached"))
                        .isBetween(cached, cached * 101 / 100);
                  });
              assertThat(WebPage.get(url + "/prometheus/").html())
                  .containsPattern("inputCache__b__t_\\w+_missBytes_Value.* " + cached);

              sql.sql("DROP INPUT CACHE");
              assertThat(CachedQuery.scan(sql, table).missBytes()).isEqualTo(cached);
            });
  }

  private static List<TaskInfo> scans(TestDriver driver, int skipped) throws Exception {
    return driver.events().tasks().stream()
        .skip(skipped)
        .filter(task -> task.taskType().equals("ShuffleMapTask"))
        .map(task -> task.taskInfo())
        .toList();
  }
}
