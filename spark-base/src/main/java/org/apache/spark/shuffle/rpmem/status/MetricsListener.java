package org.apache.spark.shuffle.rpmem.status;

import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.store.protocol.StoreAddress;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.EventLoggingListener;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.shuffle.rpmem.ledger.Snapshot;
import org.apache.spark.shuffle.rpmem.metrics.Counters;
import org.apache.spark.shuffle.rpmem.metrics.CountersAccumulator;
import org.apache.spark.shuffle.rpmem.metrics.StoreUse;
import org.apache.spark.shuffle.rpmem.metrics.TableReads;

/**
 * Enters the metrics that reach a driver in its store and its event log. Any thread may call it.
 */
public final class MetricsListener extends SparkListener implements AutoCloseable {
  private final SparkContext spark;
  private final MetricsStore metrics = new MetricsStore();
  private final PendingEvents pending = new PendingEvents();
  // Null if the application writes no event log.
  private final EventLoggingListener log;
  private volatile ServerPoller servers;
  private volatile boolean hasScanned;

  private MetricsListener(SparkContext spark) {
    this.spark = spark;
    log = spark.eventLogger().isDefined() ? spark.eventLogger().get() : null;
  }

  /**
   * Returns nothing if the application has neither a UI nor an event log to show metrics in.
   *
   * @param queue the listener queue to use if there is no event log
   */
  public static Optional<MetricsListener> install(SparkContext spark, String queue) {
    if (spark.ui().isEmpty() && spark.eventLogger().isEmpty()) {
      return Optional.empty();
    }
    var listener = new MetricsListener(spark);
    spark.env().metricsSystem().registerSource(listener.metrics.totalsSource());
    spark.env().metricsSystem().registerSource(listener.metrics.tables.source);
    if (listener.log == null) {
      spark.listenerBus().addToQueue(listener, queue);
    } else {
      // An event that is posted as the application stops is lost. On the log's own thread, it can
      // be written instead.
      spark.listenerBus().addToEventLogQueue(listener);
    }
    return Optional.of(listener);
  }

  public Snapshot snapshot() {
    return metrics.snapshot();
  }

  /** Returns what a new shuffle's tasks add their counts to. */
  public CountersAccumulator newCounters(int shuffleId) {
    var accumulator = new CountersAccumulator(counters -> add(shuffleId, null, counters));
    spark.register(accumulator);
    return accumulator;
  }

  /** From now on, also records the application's servers. */
  public void pollServers(
      String application, Supplier<Map<StoreAddress, CompletableFuture<ServerStatus>>> statuses) {
    servers = new ServerPoller(application, statuses, this);
  }

  /** From now on, also records what that tenant has cached on the servers. */
  public void watchCache(String tenant) {
    servers.sharedCaches.add(tenant);
  }

  public void add(TableReads reads) {
    metrics.tables.add(reads);
    hasScanned = true;
    if (log != null) {
      pending.add(reads);
    }
  }

  @Override
  public void onStageSubmitted(SparkListenerStageSubmitted submitted) {
    var stage = submitted.stageInfo();
    if (stage.shuffleDepId().isDefined()) {
      add((Integer) stage.shuffleDepId().get(), stage.stageId(), new Counters());
    }
  }

  @Override
  public void onStageCompleted(SparkListenerStageCompleted completed) {
    if (servers != null && (hasScanned || completed.stageInfo().shuffleDepId().isDefined())) {
      servers.ask();
    }
    if (log != null) {
      pending.take(System.currentTimeMillis()).ifPresent(log::onOtherEvent);
    }
  }

  @Override
  public void onExecutorRemoved(SparkListenerExecutorRemoved removed) {
    end(removed.executorId());
  }

  private void add(int shuffleId, Integer stage, Counters counters) {
    metrics.add(shuffleId, stage, counters);
    if (log != null) {
      pending.add(shuffleId, stage, counters);
    }
  }

  public synchronized void update(StoreUse use) {
    Optional<StoreUse> changed = metrics.update(System.currentTimeMillis(), use);
    if (log != null) {
      changed.ifPresent(pending::update);
    }
  }

  synchronized void end(String storeName) {
    metrics.store(storeName).map(StoreUse::ended).ifPresent(this::update);
  }

  @Override
  public void close() {
    if (servers != null) {
      servers.close();
    }
  }
}
