package org.apache.spark.shuffle.rpmem.executor;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.Timer;
import io.rpmem.store.client.MapStore;
import io.rpmem.store.client.StoreStats;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.metrics.source.Source;
import org.apache.spark.shuffle.rpmem.figures.Figure;
import org.apache.spark.shuffle.rpmem.figures.Figures;

/**
 * An executor's figures, as a source in Spark's metrics system: those of its store for map output,
 * and the sum of its tasks'. Any thread may call it.
 */
public final class StoreMetrics implements Source {
  private final MetricRegistry registry = new MetricRegistry();
  private final Supplier<Optional<MapStore>> store;
  private final Figures tasks = new Figures();
  private final Timer readWait = registry.timer("readWait");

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
    for (Figure figure :
        List.of(
            Figure.WRITTEN_BYTES,
            Figure.OVERFLOW_READ_BYTES,
            Figure.SPILLS,
            Figure.SPILLED_BYTES)) {
      addGauge(figure.key(), () -> total(figure));
    }
    if (onServers) {
      addNumber("failovers", StoreStats::failovers);
      addNumber("mergedBytes", StoreStats::mergedBytes);
    }
  }

  /** Takes one write, read or spill. */
  public void add(Figures step) {
    synchronized (tasks) {
      tasks.add(step);
    }
    if (step.get(Figure.READS) > 0) {
      readWait.update(step.get(Figure.WAIT_MICROS), TimeUnit.MICROSECONDS);
    }
  }

  private long total(Figure figure) {
    synchronized (tasks) {
      return tasks.get(figure);
    }
  }

  private void addName(String name, Function<MapStore, String> value) {
    addGauge(name, () -> store.get().map(value).orElse("unknown"));
  }

  private void addNumber(String name, Function<StoreStats, Long> value) {
    addGauge(name, () -> store.get().map(MapStore::stats).map(value).orElse(0L));
  }

  private void addGauge(String name, Gauge<Object> gauge) {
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
