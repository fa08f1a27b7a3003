package org.apache.spark.shuffle.rpmem.settings;

import io.rpmem.client.cluster.AccessNames;
import io.rpmem.client.read.RetryPolicy;
import io.rpmem.client.store.ClientConfig;
import io.rpmem.client.store.StoreConfig;
import io.rpmem.transport.IoBudget;
import io.rpmem.transport.SettingNames;
import io.rpmem.transport.TransportConfig;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.spark.SparkConf;

/** The values of our {@link Declarations}, read and checked once. */
public final class Settings {
  private final Optional<ServerSettings> servers;
  private final Optional<String> fileSystemDir;
  private final SettingValues values;
  private final long promisedBytes;
  private final int cores;
  private final Duration timeout;
  private final RetryPolicy retries;

  public Settings(SparkConf conf) {
    values = new SettingValues(conf);
    timeout = Duration.ofSeconds(conf.getTimeAsSeconds("spark.network.timeout", "120s"));
    retries =
        new RetryPolicy(
            conf.getInt("spark.shuffle.io.maxRetries", 3),
            Duration.ofSeconds(conf.getTimeAsSeconds("spark.shuffle.io.retryWait", "5s")));
    servers = readServers(values, timeout);
    fileSystemDir = readFileSystemDir(values);
    promisedBytes = promisedBytes(conf);
    cores = executorCores(conf);
    // A wrong value fails here, and not where it is first used.
    Declarations.all().stream()
        .filter(each -> each.scope() == Setting.Scope.ALL)
        .forEach(values::get);
  }

  /** By Spark's own rule: unless it is told, only YARN and Kubernetes give an executor one core. */
  private static int executorCores(SparkConf conf) {
    boolean inContainer = conf.get("spark.master", "").matches("yarn|k8s.*");
    return conf.getInt(
        "spark.executor.cores", inContainer ? 1 : Runtime.getRuntime().availableProcessors());
  }

  /** What Spark adds to an executor's container beside its heap, by Spark's own rule. */
  private static long promisedBytes(SparkConf conf) {
    double factor =
        conf.getDouble(
            "spark.executor.memoryOverheadFactor",
            conf.getDouble("spark.kubernetes.memoryOverheadFactor", 0.1));
    long overheadMib =
        conf.contains("spark.executor.memoryOverhead")
            ? conf.getSizeAsMb("spark.executor.memoryOverhead", "0")
            : Math.max(
                conf.getSizeAsMb("spark.executor.minMemoryOverhead", "384m"),
                (long) (factor * conf.getSizeAsMb("spark.executor.memory", "1g")));
    long offHeapBytes =
        conf.getBoolean("spark.memory.offHeap.enabled", false)
            ? conf.getSizeAsBytes("spark.memory.offHeap.size", "0")
            : 0;
    return ((overheadMib + conf.getSizeAsMb("spark.executor.pyspark.memory", "0")) << 20)
        + offHeapBytes;
  }

  private static Optional<ServerSettings> readServers(SettingValues values, Duration timeout) {
    String store = values.get(Declarations.STORE);
    if (store.equals("node") || store.equals("pool")) {
      return Optional.of(ServerSettings.read(values, store.equals("pool"), timeout));
    }
    for (Setting<?> setting : Declarations.all()) {
      if (setting.scope() == Setting.Scope.SERVERS || setting.scope() == Setting.Scope.POOL) {
        values.ignore(setting, "store=" + store + " uses no server. Set store=node or store=pool");
      }
    }
    return Optional.empty();
  }

  private static Optional<String> readFileSystemDir(SettingValues values) {
    Setting<String> dir = Declarations.FILESYSTEM_DIR;
    if (!values.get(Declarations.STORE).equals("filesystem")) {
      values.ignore(dir, "only store=filesystem uses it");
      return Optional.empty();
    } else if (values.get(dir).isEmpty()) {
      throw new IllegalArgumentException(
          "%sstore=filesystem needs %s. Set it to %s."
              .formatted(Setting.PREFIX, dir.key(), dir.type().accepted()));
    }
    return Optional.of(values.get(dir));
  }

  /** Present under {@code store=filesystem}. */
  public Optional<String> fileSystemDir() {
    return fileSystemDir;
  }

  public boolean outputOutlivesExecutors() {
    return servers.isPresent() || fileSystemDir.isPresent();
  }

  /** The cores of one executor. */
  public int cores() {
    return cores;
  }

  /** Present under {@code store=node} and {@code store=pool}. */
  public Optional<ServerSettings> servers() {
    return servers;
  }

  /** {@code host} is the name by which other hosts reach this process. */
  public ClientConfig clientConfig(String host) {
    // A silent server is given up on sooner than a silent executor: it may have a replica.
    SettingNames names =
        servers.isEmpty()
            ? SettingNames.SPARK
            : SettingNames.SPARK.withTimeout(AccessNames.SPARK.serverTimeout());
    Duration silence = servers.map(chosen -> chosen.access().serverTimeout()).orElse(timeout);
    return new ClientConfig(
        new TransportConfig(
            values.get(Declarations.PROVIDER),
            host,
            values.get(Declarations.INTERFACE),
            values.get(Declarations.PORTS),
            silence,
            names,
            new IoBudget(cores, values.get(Declarations.OPEN_PEERS))),
        values.get(Declarations.SAME_HOST_MAPPING),
        values.get(Declarations.READ_BUFFER),
        retries);
  }

  public StoreConfig storeConfig(List<Path> localDirs, Optional<byte[]> secret, String owner) {
    long poolBytes = values.get(Declarations.POOL_SIZE);
    return new StoreConfig(poolDirs(), poolBytes, localDirs, timeout, secret, owner, promisedBytes);
  }

  /** The entries of {@code pool.dir}. */
  public List<String> poolDirs() {
    return values.get(Declarations.POOL_DIR);
  }

  public long writeBufferBytes() {
    return values.get(Declarations.WRITE_BUFFER);
  }

  /** One for each key under our prefix that is not a setting, or that the store mode ignores. */
  public List<String> warnings() {
    return values.warnings();
  }
}
