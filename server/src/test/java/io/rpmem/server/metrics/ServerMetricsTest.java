package io.rpmem.server.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.rpmem.store.protocol.Limits;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.store.protocol.ServerStatus.Traffic;
import io.rpmem.store.protocol.ServerStatus.Use;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ServerMetricsTest {
  private static final Traffic NONE = new Traffic(0, 0, 0, 0);

  private static Use use(String name, long poolBytes) {
    return new Use(name, poolBytes, 0, 1, new Limits(Limits.UNLIMITED, 5, 1), NONE, List.of());
  }

  private static Map<String, Double> byApplication(String metric, List<Use> uses) {

    var status =
        new ServerStatus(1, "tmpfs", "tcp", false, 0, 0, 0, 0, 0, 0, 0, uses, NONE, List.of());
    return new ServerMetrics(() -> status, () -> true)
        .collect().stream()
            .filter(series -> series.getMetadata().getName().equals(metric))
            .flatMap(series -> series.getDataPoints().stream())
            .map(GaugeDataPointSnapshot.class::cast)
            .collect(
                Collectors.toMap(
                    point -> point.getLabels().get("application"),
                    GaugeDataPointSnapshot::getValue));
  }

  @Test
  void onlyTheLargestApplicationsGetSeries() {
    List<Use> uses = IntStream.range(0, 1024).mapToObj(i -> use("app-" + i, i)).toList();

    assertThat(byApplication("rpmem_application_pool_used_bytes", uses))
        .hasSize(ServerMetrics.MAX_APPLICATIONS)
        .containsKeys("app-1023", "app-924");
  }

  @Test
  void applicationsOfOneNameAreAddedUp() {
    List<Use> uses = List.of(use("same", 3), use("same", 4));

    assertThat(byApplication("rpmem_application_pool_used_bytes", uses))
        .isEqualTo(Map.of("same", 7.0));
    assertThat(byApplication("rpmem_application_quota_bytes", uses))
        .isEqualTo(Map.of("same", Double.POSITIVE_INFINITY));
  }
}
