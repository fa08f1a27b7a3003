package org.apache.spark.shuffle.rpmem.executor;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.rpmem.store.client.StoreClient;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.metrics.source.Source;

/** A store's figures, as a source in Spark's metrics system. */
public final class StoreMetrics implements Source {
  private final MetricRegistry registry = new MetricRegistry();

  StoreMetrics(StoreClient store) {
    add("medium", store::medium);
    add("provider", store::provider);
    add("poolCapacityBytes", () -> store.stats().poolCapacityBytes());
    add("poolUsedBytes", () -> store.stats().poolUsedBytes());
    add("overflowUsedBytes", () -> store.stats().overflowUsedBytes());
    add("overflowWrittenBytes", () -> store.stats().overflowWrittenBytes());
    add("inPlaceBytes", () -> store.stats().inPlaceBytes());
    add("mappedBytes", () -> store.stats().mappedBytes());
    add("fabricBytes", () -> store.stats().fabricBytes());
    add("fabricReads", () -> store.stats().fabricReads());
    add("readBufferBytes", () -> store.stats().readBufferBytes());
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
