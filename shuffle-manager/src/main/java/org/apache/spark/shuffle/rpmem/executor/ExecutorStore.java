package org.apache.spark.shuffle.rpmem.executor;

import io.rpmem.jni.Libfabric;
import io.rpmem.store.client.StoreClient;
import io.rpmem.store.client.StoreStats;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.rpmem.cleanup.ExecutorCleanup;
import org.apache.spark.shuffle.rpmem.frame.FrameCoding;
import org.apache.spark.shuffle.rpmem.memory.SortPages;
import org.apache.spark.shuffle.rpmem.memory.WriteBuffers;
import org.apache.spark.shuffle.rpmem.settings.Settings;
import org.apache.spark.storage.BlockManagerId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/** An executor's store, with what its tasks need to use it. Any thread may call it. */
public final class ExecutorStore implements AutoCloseable {
  /** The shuffle id under which sorters keep their spills. */
  public static final int SPILLS = -1;

  private static final Logger LOG = LoggerFactory.getLogger(ExecutorStore.class);

  private final Settings settings;
  private final FrameCoding shuffleCoding;
  private final FrameCoding spillCoding;
  private final ExecutorCleanup cleanup;
  private final StoreClient client;
  private final BlockManagerId location;
  private final WriteBuffers writeBuffers;
  private final StoreMetrics metrics;
  private final SortPages sortPages = new SortPages();
  private final AtomicLong spillIds = new AtomicLong();

  public ExecutorStore(SparkEnv env, Settings settings) throws IOException {
    SparkConf conf = env.conf();
    BlockManagerId executor = env.blockManager().blockManagerId();
    this.settings = settings;
    shuffleCoding = coding(env, "spark.shuffle.compress");
    spillCoding = coding(env, "spark.shuffle.spill.compress");
    cleanup = new ExecutorCleanup(env);
    List<Path> localDirs =
        Arrays.stream(env.blockManager().diskBlockManager().localDirs()).map(File::toPath).toList();
    String owner = conf.getAppId() + "-" + env.executorId();
    client =
        StoreClient.embedded(
            settings.storeConfig(executor.host(), localDirs, secret(env.securityManager()), owner),
            cleanup::onPressure);
    // The executor's own id, so that Spark drops our outputs when it loses the executor.
    location =
        BlockManagerId.apply(
            executor.executorId(),
            executor.host(),
            executor.port(),
            Option.apply(client.address()));
    writeBuffers = new WriteBuffers(settings.writeBufferBytes());
    metrics = new StoreMetrics(client);
    env.metricsSystem().registerSource(metrics);
    LOG.info("RPMem Shuffle: {}", client.describe());
  }

  /** Loading libfabric takes 0.4 s, mostly asleep, which the first task need not wait for. */
  public static void loadLibrariesInBackground() {
    Runnable load =
        () -> {
          try {
            LOG.debug("Loaded libfabric {}", Libfabric.version());
          } catch (IOException e) {
            LOG.debug("The first shuffle task will fail with this", e);
          }
        };
    var thread = new Thread(load, "rpmem-loader");
    thread.setDaemon(true);
    thread.start();
  }

  private static FrameCoding coding(SparkEnv env, String compressKey) {
    return new FrameCoding(
        env.conf(), env.serializerManager(), env.conf().getBoolean(compressKey, true));
  }

  private static Optional<byte[]> secret(SecurityManager security) {
    return security.isAuthenticationEnabled()
        ? Optional.of(security.getSecretKey().getBytes(StandardCharsets.UTF_8))
        : Optional.empty();
  }

  public Settings settings() {
    return settings;
  }

  public StoreClient client() {
    return client;
  }

  /** Where map statuses say that our output is. It carries the store's address. */
  public BlockManagerId location() {
    return location;
  }

  public FrameCoding coding(int shuffleId) {
    return shuffleId == SPILLS ? spillCoding : shuffleCoding;
  }

  /**
   * Whether a stored byte costs more than a copy in memory: the pool is on a disk, or is so full
   * that what follows may overflow to one. Compression goes by this.
   */
  public boolean bytesAreCostly() {
    StoreStats stats = client.stats();
    return client.medium().equals("file")
        || stats.overflowUsedBytes() > 0
        || stats.poolUsedBytes() > stats.poolCapacityBytes() / 2;
  }

  public WriteBuffers writeBuffers() {
    return writeBuffers;
  }

  public SortPages sortPages() {
    return sortPages;
  }

  public StoreMetrics metrics() {
    return metrics;
  }

  public long nextSpillId() {
    return spillIds.getAndIncrement();
  }

  public void beforeMap(int shuffleId) {
    cleanup.beforeMap(client, shuffleId);
  }

  public void freeShuffle(int shuffleId) {
    cleanup.forgetShuffle(shuffleId);
    client.freeShuffle(shuffleId);
  }

  @Override
  public void close() {
    writeBuffers.close();
    client.close();
  }
}
