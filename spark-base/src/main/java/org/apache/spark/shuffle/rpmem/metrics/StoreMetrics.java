package org.apache.spark.shuffle.rpmem.metrics;

import com.codahale.metrics.Timer;
import io.rpmem.client.read.StoreStats;
import io.rpmem.client.store.MeteredStore;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * An executor's metrics, as a source in Spark's metrics system: those of its store for map output,
 * and the sum of its tasks'. Any thread may call it.
 */
public final class StoreMetrics {
  public final MetricSource source = new MetricSource("rpmem");
  private final Supplier<Optional<? extends MeteredStore>> store;
  private final Counters tasks = new Counters();
  private final Timer readWait = source.metricRegistry().timer("readWait");

  /** The store is absent until a task has opened it. */
  public StoreMetrics(Supplier<Optional<? extends MeteredStore>> store, boolean onServers) {
    this.store = store;
    addName("medium", MeteredStore::medium);
    addName("provider", MeteredStore::provider);
    addNumber("poolCapacityBytes", StoreStats::poolCapacityBytes);
    addNumber("poolUsedBytes", StoreStats::poolUsedBytes);
    addNumber("overflowUsedBytes", StoreStats::overflowUsedBytes);
    addNumber("overflowWrittenBytes", StoreStats::overflowWrittenBytes);
    addNumber("inPlaceBytes", StoreStats::inPlaceBytes);
    addNumber("mappedBytes", StoreStats::mappedBytes);
    addNumber("fabricBytes", StoreStats::fabricBytes);
    addNumber("fabricReads", StoreStats::fabricReads);
    addNumber("locates", StoreStats::locates);
    addNumber("readBufferBytes", StoreStats::readBufferBytes);
    for (Metric metric :
        List.of(
            Metric.WRITTEN_BYTES,
            Metric.OVERFLOW_READ_BYTES,
            Metric.FILE_SYSTEM_BYTES,
            Metric.SPILLS,
            Metric.SPILLED_BYTES)) {
      source.addGauge(metric.key(), () -> total(metric));
    }
    if (onServers) {
      addNumber("failovers", StoreStats::failovers);
      addNumber("mergedBytes", StoreStats::mergedBytes);
    }
  }

  /** Takes one write, read or spill. */
  public void add(Counters step) {
    synchronized (tasks) {
      tasks.add(step);
    }
    if (step.get(Metric.READS) > 0) {
      readWait.update(step.get(Metric.WAIT_MICROS), TimeUnit.MICROSECONDS);
    }
  }

  private long total(Metric metric) {
    synchronized (tasks) {
      return tasks.get(metric);
    }
  }

  private void addName(String name, Function<MeteredStore, String> value) {
    source.addGauge(name, () -> store.get().map(value).orElse("unknown"));
  }

  private void addNumber(String name, Function<StoreStats, Long> value) {
    source.addGauge(name, () -> store.get().map(MeteredStore::stats).map(value).orElse(0L));
  }
}
