package io.rpmem.server.metrics;

import static java.util.stream.Collectors.groupingBy;

import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.InfoSnapshot;
import io.prometheus.metrics.model.snapshots.InfoSnapshot.InfoDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.rpmem.store.protocol.CacheUse;
import io.rpmem.store.protocol.Limits;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.store.protocol.ServerStatus.Traffic;
import io.rpmem.store.protocol.ServerStatus.Use;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/** Turns one status of a server into the metrics of one scrape. Thread-safe. */
record ServerMetrics(Supplier<ServerStatus> server, BooleanSupplier healthy)
    implements MultiCollector {
  /** Only this many names get series of their own: those that hold the most. */
  static final int MAX_APPLICATIONS = 100;

  private static final double NANOS_PER_SECOND = 1e9;

  /** A name that ends in {@code _total} is a counter, and any other a gauge. */
  private record Metric<T>(String name, String help, ToDoubleFunction<T> value) {}

  private static final List<Metric<ServerStatus>> OF_SERVER =
      List.of(
          new Metric<>("draining", "1 during a drain.", server -> server.draining() ? 1 : 0),
          new Metric<>("pool_size_bytes", "The size of the pool.", ServerStatus::poolBytes),
          new Metric<>(
              "maps_to_copy",
              "Maps with too few copies or, during a drain, that still need this server.",
              ServerStatus::underReplicatedMaps),
          new Metric<>("connections", "Open control connections.", ServerStatus::connections),
          new Metric<>(
              "requests_total",
              "Requests, without pings and those for the status.",
              ServerStatus::requests),
          new Metric<>("applications", "Applications.", server -> server.applications().size()));

  private static final List<Metric<Use>> OF_USE =
      List.of(
          new Metric<>("pool_used_bytes", "Bytes in the pool.", Use::poolBytes),
          new Metric<>("overflow_used_bytes", "Bytes on disk.", Use::overflowBytes),
          new Metric<>("maps", "Maps held.", Use::maps));

  private static final List<Metric<Traffic>> OF_TRAFFIC =
      List.of(
          new Metric<>("written_bytes_total", "Bytes taken from writers.", Traffic::writtenBytes),
          new Metric<>("read_bytes_total", "Bytes handed to readers.", Traffic::readBytes),
          new Metric<>(
              "write_wait_seconds_total",
              "Time for which writes were held back.",
              traffic -> traffic.writeWaitNanos() / NANOS_PER_SECOND),
          new Metric<>(
              "read_wait_seconds_total",
              "Time for which reads were held back.",
              traffic -> traffic.readWaitNanos() / NANOS_PER_SECOND));

  private static final List<Metric<Limits>> OF_LIMITS =
      List.of(
          new Metric<>("quota_bytes", "The quota in the pool.", each -> quota(each.quotaBytes())),
          new Metric<>(
              "overflow_quota_bytes",
              "The quota on disk.",
              each -> quota(each.overflowQuotaBytes())),
          new Metric<>("weight", "The weight when applications compete.", Limits::weight));

  private static final List<Metric<CacheUse>> OF_TABLE =
      List.of(
          new Metric<>("size_bytes", "Bytes of a table in the input cache.", CacheUse::bytes),
          new Metric<>("hits_total", "Reads of cached objects.", CacheUse::hits),
          new Metric<>("misses_total", "Objects that were added.", CacheUse::misses),
          new Metric<>("evictions_total", "Objects that were evicted.", CacheUse::evictions));

  @Override
  public MetricSnapshots collect() {
    ServerStatus status = server.get();
    List<MetricSnapshot> all = new ArrayList<>();
    all.add(info(status));
    all.add(
        series(
            "rpmem_healthy",
            "1 if the server answers new clients, as /health says.",
            Map.of(Labels.EMPTY, healthy.getAsBoolean() ? 1.0 : 0.0)));
    addTotals(all, OF_SERVER, status);
    addTotals(
        all,
        OF_USE,
        new Use(
            "",
            status.poolUsedBytes(),
            status.overflowUsedBytes(),
            status.maps(),
            Limits.NONE,
            status.traffic(),
            List.of()));
    addTotals(all, OF_TRAFFIC, status.traffic());
    List<List<Use>> largest = largestByName(status.applications());
    addByApplication(all, OF_USE, largest, Function.identity());
    addByApplication(all, OF_TRAFFIC, largest, Use::traffic);
    addByApplication(all, OF_LIMITS, largest, Use::limits);
    addByTable(all, status.applications());
    return new MetricSnapshots(all);
  }

  private static void addByTable(List<MetricSnapshot> all, List<Use> uses) {
    Map<Labels, CacheUse> tables = new HashMap<>();
    for (Use use : uses) {
      for (CacheUse table : use.cached()) {
        tables.merge(
            Labels.of("application", use.name(), "table", table.table()), table, CacheUse::plus);
      }
    }
    var largest =
        tables.entrySet().stream()
            .sorted(Comparator.comparingLong(table -> -table.getValue().bytes()))
            .limit(CacheUse.MAX_TABLES)
            .toList();
    for (Metric<CacheUse> metric : OF_TABLE) {
      Map<Labels, Double> values = new HashMap<>();
      largest.forEach(
          table -> values.put(table.getKey(), metric.value().applyAsDouble(table.getValue())));
      all.add(series("rpmem_cache_" + metric.name(), metric.help(), values));
    }
  }

  private static MetricSnapshot info(ServerStatus status) {
    Labels labels = Labels.of("medium", status.medium(), "provider", status.provider());
    return InfoSnapshot.builder()
        .name("rpmem_server")
        .help("The server's medium and provider.")
        .dataPoint(InfoDataPointSnapshot.builder().labels(labels).build())
        .build();
  }

  private static List<List<Use>> largestByName(List<Use> uses) {
    return uses.stream().collect(groupingBy(Use::name)).values().stream()
        .sorted(Comparator.comparingLong(ServerMetrics::heldBytes).reversed())
        .limit(MAX_APPLICATIONS)
        .toList();
  }

  private static long heldBytes(List<Use> uses) {
    return uses.stream().mapToLong(use -> use.poolBytes() + use.overflowBytes()).sum();
  }

  private static <T> void addTotals(List<MetricSnapshot> all, List<Metric<T>> metrics, T source) {
    for (Metric<T> metric : metrics) {
      double value = metric.value().applyAsDouble(source);
      all.add(series("rpmem_" + metric.name(), metric.help(), Map.of(Labels.EMPTY, value)));
    }
  }

  /** Applications of one name are added up, because a series may appear only once. */
  private static <T> void addByApplication(
      List<MetricSnapshot> all,
      List<Metric<T>> metrics,
      List<List<Use>> names,
      Function<Use, T> part) {
    for (Metric<T> metric : metrics) {
      Map<Labels, Double> values = new HashMap<>();
      for (List<Use> uses : names) {
        values.put(
            Labels.of("application", uses.get(0).name()),
            uses.stream().map(part).mapToDouble(metric.value()).sum());
      }
      all.add(series("rpmem_application_" + metric.name(), metric.help(), values));
    }
  }

  private static MetricSnapshot series(String name, String help, Map<Labels, Double> values) {
    if (name.endsWith("_total")) {
      // The library puts the suffix back.
      var counter = CounterSnapshot.builder().name(name.replaceFirst("_total$", "")).help(help);
      values.forEach(
          (labels, value) ->
              counter.dataPoint(
                  CounterDataPointSnapshot.builder().labels(labels).value(value).build()));
      return counter.build();
    }
    var gauge = GaugeSnapshot.builder().name(name).help(help);
    values.forEach(
        (labels, value) ->
            gauge.dataPoint(GaugeDataPointSnapshot.builder().labels(labels).value(value).build()));
    return gauge.build();
  }

  private static double quota(long bytes) {
    return bytes == Limits.UNLIMITED ? Double.POSITIVE_INFINITY : (double) bytes;
  }
}
