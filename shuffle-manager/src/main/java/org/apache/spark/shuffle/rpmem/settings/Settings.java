package org.apache.spark.shuffle.rpmem.settings;

import io.rpmem.store.client.StoreConfig;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.SparkConf;

/** Our settings, read and checked once. {@code docs/settings.md} describes each. */
public final class Settings {
  private static final long MIN_BUFFER_BYTES = 1 << 20;

  /** Keeps a run well below 2 GiB, whatever its index and one last record add. */
  private static final long MAX_WRITE_BUFFER_BYTES = 128 << 20;

  /** Keeps a sorter's arrays within what Java can allocate. */
  private static final int MAX_BATCH_RECORDS = 1 << 28;

  private final Optional<ServerSettings> servers;
  private final List<String> poolDirs;
  private final long poolBytes;
  private final String provider;
  private final boolean sameHostMapping;
  private final List<String> interfaces;
  private final int[] ports;
  private final long readBufferBytes;
  private final long writeBufferBytes;
  private final Duration timeout;
  private final int maxBatchRecords;
  private final List<String> warnings;

  public Settings(SparkConf conf) {
    var values = new SettingValues(conf);
    timeout = Duration.ofSeconds(conf.getTimeAsSeconds("spark.network.timeout", "120s"));
    servers = placement(values, timeout);
    poolDirs = values.list("pool.dir");
    poolBytes = values.bytes("pool.size", 0, 1, Long.MAX_VALUE);
    provider = values.text("provider", "auto").toLowerCase(Locale.ROOT);
    sameHostMapping = values.flag("sameHostMapping", true);
    interfaces = values.list("interface");
    ports = values.ports("ports");
    readBufferBytes = values.bytes("readBuffer", 0, MIN_BUFFER_BYTES, 1L << 30);
    writeBufferBytes =
        values.bytes("writeBuffer", 32 << 20, MIN_BUFFER_BYTES, MAX_WRITE_BUFFER_BYTES);
    warnings = values.warnings();
    maxBatchRecords =
        Math.min(
            MAX_BATCH_RECORDS,
            conf.getInt("spark.shuffle.spill.numElementsForceSpillThreshold", MAX_BATCH_RECORDS));
  }

  private static Optional<ServerSettings> placement(SettingValues values, Duration timeout) {
    return switch (values.text("store", "embedded").toLowerCase(Locale.ROOT)) {
      case "embedded" -> {
        for (String name : ServerSettings.NAMES) {
          values.ignore(name, "store=embedded uses no server. Set store=node or store=pool");
        }
        yield Optional.empty();
      }
      case "node" -> Optional.of(ServerSettings.read(values, false, timeout));
      case "pool" -> Optional.of(ServerSettings.read(values, true, timeout));
      default -> throw values.invalid("store", "embedded, node or pool");
    };
  }

  /** Empty under the embedded placement. */
  public Optional<ServerSettings> servers() {
    return servers;
  }

  public StoreConfig storeConfig(
      String host, List<Path> localDirs, Optional<byte[]> secret, String owner) {
    return new StoreConfig(
        poolDirs,
        poolBytes,
        localDirs,
        provider,
        sameHostMapping,
        host,
        interfaces,
        ports[0],
        ports[1],
        readBufferBytes,
        timeout,
        secret,
        owner);
  }

  public long writeBufferBytes() {
    return writeBufferBytes;
  }

  /** The most records that a sorter holds before it spills, whatever memory there is. */
  public int maxBatchRecords() {
    return maxBatchRecords;
  }

  /** One for each key under our prefix that is not a setting, or that the placement ignores. */
  public List<String> warnings() {
    return warnings;
  }
}
