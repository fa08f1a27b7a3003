package org.apache.spark.shuffle.rpmem.env;

import io.rpmem.client.store.MeteredStore;
import io.rpmem.format.sort.SortPages;
import java.util.Optional;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.rpmem.memory.SpillThreshold;
import org.apache.spark.shuffle.rpmem.memory.WriteBuffers;
import org.apache.spark.shuffle.rpmem.metrics.Counters;
import org.apache.spark.shuffle.rpmem.metrics.CountersAccumulator;
import org.apache.spark.shuffle.rpmem.metrics.StoreMetrics;
import org.apache.spark.shuffle.rpmem.metrics.StoreReporter;
import org.apache.spark.shuffle.rpmem.rpc.RpcPeer;
import org.apache.spark.shuffle.rpmem.settings.Settings;

/**
 * An executor's stores, memory and metrics, beside its {@code SparkEnv}. Any thread may call it.
 */
public final class RpmemEnv implements AutoCloseable {
  private final Settings settings;
  private final RpcPeer driver;
  private final ExecutorStores stores;
  private final FileStores files;
  private final WriteBuffers writeBuffers;
  private final SpillThreshold spillThreshold;
  private final SortPages sortPages = new SortPages();
  private final StoreMetrics metrics;
  private final StoreReporter reporter;
  private final ServiceRegistry services = new ServiceRegistry();

  /** Opens no store yet. */
  public RpmemEnv(SparkEnv spark, Settings settings) {
    this.settings = settings;
    driver = RpcPeer.findDriver(spark, RpcPeer.DRIVER);
    stores = new ExecutorStores(spark, settings, driver);
    writeBuffers =
        new WriteBuffers(settings.writeBufferBytes(), settings.fileSystemDir().isPresent());
    spillThreshold = SpillThreshold.of(spark.conf());
    files = new FileStores(spark, settings);
    metrics = new StoreMetrics(this::outputStore, settings.servers().isPresent());
    spark.metricsSystem().registerSource(metrics.source);
    reporter = new StoreReporter(spark.executorId(), driver, stores::embedded);
  }

  private Optional<? extends MeteredStore> outputStore() {
    if (settings.servers().isPresent()) {
      return stores.remote();
    }
    return settings.fileSystemDir().isPresent() ? files.outputs() : stores.embedded();
  }

  public FileStores files() {
    return files;
  }

  public Settings settings() {
    return settings;
  }

  public RpcPeer driver() {
    return driver;
  }

  public ExecutorStores stores() {
    return stores;
  }

  public WriteBuffers writeBuffers() {
    return writeBuffers;
  }

  public SpillThreshold spillThreshold() {
    return spillThreshold;
  }

  public ServiceRegistry services() {
    return services;
  }

  /** Has the driver told of the own store's use. Call only if the driver keeps metrics. */
  public void reportStore() {
    reporter.afterStep();
  }

  public SortPages sortPages() {
    return sortPages;
  }

  /**
   * Adds one write, read or spill to this executor's metrics.
   *
   * @param toDriver takes it to the driver too, if that keeps metrics
   */
  public void count(Counters step, Optional<CountersAccumulator> toDriver) {
    metrics.add(step);
    if (toDriver.isPresent()) {
      toDriver.get().add(step);
      reporter.afterStep();
    }
  }

  @Override
  public void close() {
    services.close();
    reporter.close();
    writeBuffers.close();
    stores.close();
    files.close();
  }
}
