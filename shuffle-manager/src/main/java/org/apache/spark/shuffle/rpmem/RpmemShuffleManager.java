package org.apache.spark.shuffle.rpmem;

import io.rpmem.store.client.StoreClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.rpmem.cleanup.DriverCleanup;
import org.apache.spark.shuffle.rpmem.compat.SparkVersion;
import org.apache.spark.shuffle.rpmem.executor.ExecutorStore;
import org.apache.spark.shuffle.rpmem.frame.Range;
import org.apache.spark.shuffle.rpmem.record.RecordFormat;
import org.apache.spark.shuffle.rpmem.settings.Settings;
import org.apache.spark.shuffle.rpmem.settings.SparkCombinations;
import org.apache.spark.shuffle.rpmem.task.RpmemShuffleHandle;
import org.apache.spark.shuffle.rpmem.task.RpmemShuffleReader;
import org.apache.spark.shuffle.rpmem.task.RpmemShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The value of {@code spark.shuffle.manager}. Its name is public API; its methods are for Spark.
 *
 * <p>It extends {@code SortShuffleManager} because Spark 4.3 takes only a blocking manager, and
 * because SQL copies every row for any other.
 */
public final class RpmemShuffleManager extends SortShuffleManager
    implements Supplier<Map<String, Object>> {
  private static final Logger LOG = LoggerFactory.getLogger(RpmemShuffleManager.class);

  private final SparkConf conf;
  private final Settings settings;
  // Opened by the first task that needs it: on Spark 3.5 there is no SparkEnv yet to open it with.
  private volatile ExecutorStore store;
  private boolean cleanupInstalled;
  private boolean stopped;

  public RpmemShuffleManager(SparkConf conf, boolean isDriver) throws IOException {
    super(conf);
    SparkVersion.running().requireSupported();
    this.conf = conf;
    this.settings = new Settings(conf);
    if (isDriver) {
      settings.warnings().forEach(LOG::warn);
      SparkCombinations.check(conf).forEach(LOG::warn);
      // A cluster's driver may lack the devices and libraries that its executors have.
      if (conf.get("spark.master", "").startsWith("local")) {
        checkThisHost();
      }
    } else {
      ExecutorStore.loadLibrariesInBackground();
    }
  }

  private void checkThisHost() throws IOException {
    List<Path> localDirs = List.of(Path.of(System.getProperty("java.io.tmpdir")));
    String host = conf.get("spark.driver.host", "localhost");
    StoreClient.check(settings.storeConfig(host, localDirs, Optional.empty(), "driver"));
  }

  @Override
  @SuppressWarnings("unchecked")
  public <K, V, C> ShuffleHandle registerShuffle(
      int shuffleId, ShuffleDependency<K, V, C> dependency) {
    synchronized (this) {
      if (!cleanupInstalled) {
        cleanupInstalled = true;
        DriverCleanup.install(dependency.rdd().context());
      }
    }
    return new RpmemShuffleHandle(
        shuffleId,
        (ShuffleDependency<Object, Object, Object>) dependency,
        RecordFormat.of(dependency.serializer(), conf));
  }

  @Override
  @SuppressWarnings("unchecked")
  public <K, V> ShuffleWriter<K, V> getWriter(
      ShuffleHandle handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
    store().beforeMap(handle.shuffleId());
    return (ShuffleWriter<K, V>)
        new RpmemShuffleWriter(store(), (RpmemShuffleHandle) handle, mapId, context, metrics);
  }

  @Override
  @SuppressWarnings("unchecked")
  public <K, C> ShuffleReader<K, C> getReader(
      ShuffleHandle handle,
      int startMapIndex,
      int endMapIndex,
      int startPartition,
      int endPartition,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    return (ShuffleReader<K, C>)
        new RpmemShuffleReader(
            store(),
            (RpmemShuffleHandle) handle,
            new Range(startMapIndex, endMapIndex),
            new Range(startPartition, endPartition),
            context,
            metrics);
  }

  @Override
  public boolean unregisterShuffle(int shuffleId) {
    ExecutorStore open = store;
    if (open != null) {
      open.freeShuffle(shuffleId);
    }
    return true;
  }

  /** Internal: the values of this executor's {@code rpmem} metrics, for tests and benchmarks. */
  @Override
  public Map<String, Object> get() {
    return store().metrics().values();
  }

  private ExecutorStore store() {
    ExecutorStore open = store;
    return open != null ? open : openStore();
  }

  private synchronized ExecutorStore openStore() {
    if (stopped) {
      throw new IllegalStateException("RPMem Shuffle has stopped");
    }
    if (store == null) {
      try {
        store = new ExecutorStore(SparkEnv.get(), settings);
      } catch (IOException e) {
        throw new UncheckedIOException(e.getMessage(), e);
      }
    }
    return store;
  }

  @Override
  public synchronized void stop() {
    if (!stopped && store != null) {
      store.close();
    }
    stopped = true;
    super.stop();
  }
}
