package org.apache.spark.shuffle.rpmem;

import io.rpmem.hadoop.fs.RpmemFileSystem;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import javax.crypto.SecretKey;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.rpmem.blocks.BlockResolver;
import org.apache.spark.shuffle.rpmem.compat.SparkVersion;
import org.apache.spark.shuffle.rpmem.driver.ReliableShuffleIo;
import org.apache.spark.shuffle.rpmem.driver.ShuffleDriver;
import org.apache.spark.shuffle.rpmem.env.ExecutorStores;
import org.apache.spark.shuffle.rpmem.env.RpmemEnv;
import org.apache.spark.shuffle.rpmem.executor.OpenShuffle;
import org.apache.spark.shuffle.rpmem.executor.ShuffleEnv;
import org.apache.spark.shuffle.rpmem.record.RecordFormat;
import org.apache.spark.shuffle.rpmem.settings.Encryption;
import org.apache.spark.shuffle.rpmem.settings.NativeEngine;
import org.apache.spark.shuffle.rpmem.settings.Settings;
import org.apache.spark.shuffle.rpmem.settings.SparkCombinations;
import org.apache.spark.shuffle.rpmem.settings.SqlInstallation;
import org.apache.spark.shuffle.rpmem.task.Range;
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
 * because SQL copies every row for any other. A shuffle that falls back has one of Spark's own
 * handles, and is left to the superclass.
 */
public final class RpmemShuffleManager extends SortShuffleManager {
  private static final Logger LOG = LoggerFactory.getLogger(RpmemShuffleManager.class);

  private final SparkConf conf;
  private final Settings settings;
  private final BlockResolver blocks;

  // Only the driver draws one, and hands it out with each shuffle.
  private final Optional<SecretKey> frameKey;
  // Opened by the first task that needs it: on Spark 3.5 there is no SparkEnv yet to open it with.
  private RpmemEnv env;
  private volatile ShuffleEnv executor;
  // Started by the first shuffle, when the application has its id.
  private volatile ShuffleDriver driver;
  private boolean stopped;

  public RpmemShuffleManager(SparkConf conf, boolean isDriver) throws IOException {
    super(conf);
    SparkVersion.running().requireSupported();
    RpmemFileSystem.register();
    this.conf = conf;
    this.settings = new Settings(conf);
    this.blocks = BlockResolver.replacing(super.shuffleBlockResolver(), this::executor);
    this.frameKey = isDriver ? Encryption.newKey(conf) : Optional.empty();
    boolean usesLibraries = settings.fileSystemDir().isEmpty();
    if (isDriver) {
      settings.warnings().forEach(LOG::warn);
      SparkCombinations.check(conf, settings).forEach(LOG::warn);
      NativeEngine.keepRunning(conf).forEach(LOG::warn);
      SqlInstallation.addExtensions(conf);
      if (settings.outputOutlivesExecutors()) {
        ReliableShuffleIo.install(conf);
      }
      // A cluster's driver may lack the devices and libraries that its executors have.
      if (usesLibraries && conf.get("spark.master", "").startsWith("local")) {
        ExecutorStores.checkDriverHost(conf, settings);
      }
    } else if (usesLibraries) {
      ExecutorStores.loadLibrariesInBackground();
    }
  }

  @Override
  @SuppressWarnings("unchecked")
  public <K, V, C> ShuffleHandle registerShuffle(
      int shuffleId, ShuffleDependency<K, V, C> dependency) {
    try {
      if (!driver(dependency.rdd().context()).acceptsShuffle()) {
        return super.registerShuffle(shuffleId, dependency);
      }
    } catch (IOException e) {
      throw unchecked(e);
    }
    return new RpmemShuffleHandle(
        shuffleId,
        (ShuffleDependency<Object, Object, Object>) dependency,
        RecordFormat.of(dependency.serializer(), conf),
        driver.ticket(),
        driver.folder(),
        driver.newCounters(shuffleId),
        frameKey);
  }

  /** Empty if this process has another manager. */
  @SuppressWarnings("deprecation") // Only Spark 4.3 has what replaces shuffleManager().
  public static Optional<RpmemShuffleManager> running() {
    return SparkEnv.get().shuffleManager() instanceof RpmemShuffleManager ours
        ? Optional.of(ours)
        : Optional.empty();
  }

  /** The same, for a feature that cannot do without it. */
  public static RpmemShuffleManager requiredBy(String feature) {
    return running()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "%s needs spark.shuffle.manager=%s."
                        .formatted(feature, RpmemShuffleManager.class.getName())));
  }

  /** For our other features too. The first call starts it. */
  public synchronized ShuffleDriver driver(SparkContext spark) throws IOException {
    requireRunning();
    if (driver == null) {
      driver = new ShuffleDriver(spark, settings);
    }
    return driver;
  }

  public Settings settings() {
    return settings;
  }

  /** For our other features, in a task that the driver has been started for. */
  public RpmemEnv env() {
    executor();
    return env;
  }

  @Override
  @SuppressWarnings("unchecked")
  public <K, V> ShuffleWriter<K, V> getWriter(
      ShuffleHandle handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
    if (!(handle instanceof RpmemShuffleHandle ours)) {
      return super.getWriter(handle, mapId, context, metrics);
    }
    return (ShuffleWriter<K, V>) new RpmemShuffleWriter(open(ours), ours, mapId, context, metrics);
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
    if (!(handle instanceof RpmemShuffleHandle ours)) {
      return super.getReader(
          handle, startMapIndex, endMapIndex, startPartition, endPartition, context, metrics);
    }
    return (ShuffleReader<K, C>)
        new RpmemShuffleReader(
            open(ours),
            ours,
            new Range(startMapIndex, endMapIndex),
            new Range(startPartition, endPartition),
            context,
            metrics);
  }

  @Override
  public IndexShuffleBlockResolver shuffleBlockResolver() {
    return blocks;
  }

  @Override
  public boolean unregisterShuffle(int shuffleId) {
    blocks.unregister(shuffleId);
    if (executor != null) {
      executor.deleteShuffle(shuffleId);
    }
    if (driver != null) {
      driver.deleteShuffle(shuffleId);
    }
    return super.unregisterShuffle(shuffleId);
  }

  /** For our SQL operators, which spill beside a shuffle that their task reads. */
  public OpenShuffle open(RpmemShuffleHandle handle) {
    try {
      return handle.open(executor());
    } catch (IOException e) {
      throw unchecked(e);
    }
  }

  private ShuffleEnv executor() {
    return executor != null ? executor : startExecutor();
  }

  private synchronized ShuffleEnv startExecutor() {
    requireRunning();
    if (env == null) {
      env = new RpmemEnv(SparkEnv.get(), settings);
    }
    if (executor == null) {
      try {
        executor = new ShuffleEnv(SparkEnv.get(), env);
      } catch (IOException e) {
        throw unchecked(e);
      }
    }
    return executor;
  }

  private void requireRunning() {
    if (stopped) {
      throw new IllegalStateException("RPMem Shuffle has stopped");
    }
  }

  private static UncheckedIOException unchecked(IOException cause) {
    return new UncheckedIOException(cause.getMessage(), cause);
  }

  @Override
  public synchronized void stop() {
    if (!stopped && env != null) {
      env.close();
    }
    if (!stopped && driver != null) {
      driver.close();
    }
    stopped = true;
    super.stop();
  }
}
