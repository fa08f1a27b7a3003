package org.apache.spark.shuffle.rpmem.executor;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.rpmem.store.client.MapStore;
import io.rpmem.store.client.StoreStats;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.metrics.source.Source;

/** The figures of the store for map output, as a source in Spark's metrics system. */
public final class StoreMetrics implements Source {
  private final MetricRegistry registry = new MetricRegistry();
  private final Supplier<Optional<MapStore>> store;

  /** A client of servers is there only once a task has brought the application's key. */
  StoreMetrics(Supplier<Optional<MapStore>> store, boolean onServers) {
    this.store = store;
    addName("medium", MapStore::medium);
    addName("provider", MapStore::provider);
    addNumber("poolCapacityBytes", StoreStats::poolCapacityBytes);
    addNumber("poolUsedBytes", StoreStats::poolUsedBytes);
    addNumber("overflowUsedBytes", StoreStats::overflowUsedBytes);
    addNumber("overflowWrittenBytes", StoreStats::overflowWrittenBytes);
    addNumber("inPlaceBytes", StoreStats::inPlaceBytes);
    addNumber("mappedBytes", StoreStats::mappedBytes);
    addNumber("fabricBytes", StoreStats::fabricBytes);
    addNumber("fabricReads", StoreStats::fabricReads);
    addNumber("readBufferBytes", StoreStats::readBufferBytes);
    if (onServers) {
      addNumber("failovers", StoreStats::failovers);
    }
  }

  private void addName(String name, Function<MapStore, String> value) {
    add(name, () -> store.get().map(value).orElse("unknown"));
  }

  private void addNumber(String name, Function<StoreStats, Long> value) {
    add(name, () -> store.get().map(MapStore::stats).map(value).orElse(0L));
  }

  private void add(String name, Gauge<Object> gauge) {
    registry.register(name, gauge);
  }

  public Map<String, Object> values() {
    Map<String, Object> values = new TreeMap<>();
    registry.getGauges().forEach((name, gauge) -> values.put(name, gauge.getValue()));
    return values;
  }

  @Override
  public String sourceName() {
    return "rpmem";
  }

  @Override
  public MetricRegistry metricRegistry() {
    return registry;
  }
}
