package org.apache.spark.shuffle.rpmem.driver;

import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.shuffle.api.ShuffleDriverComponents;
import org.apache.spark.shuffle.rpmem.settings.Settings;
import org.apache.spark.shuffle.rpmem.settings.SparkCombinations;
import org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO;
import org.apache.spark.shuffle.sort.io.LocalDiskShuffleDriverComponents;
import org.slf4j.LoggerFactory;

/**
 * Tells Spark that map output outlives executors (SPARK-42689). In all else it is Spark's own
 * plugin, which a shuffle that falls back writes through.
 */
public final class ReliableShuffleIo extends LocalDiskShuffleDataIO {
  static final String KEY = "spark.shuffle.sort.io.plugin.class";

  private final SparkConf conf;

  public ReliableShuffleIo(SparkConf conf) {
    super(conf);
    this.conf = conf;
  }

  /** Spark reads both settings after it has built the driver's shuffle manager from this conf. */
  public static void install(SparkConf conf) {
    conf.setIfMissing(KEY, ReliableShuffleIo.class.getName());
    conf.setIfMissing(SparkCombinations.TRACKING, "false");
  }

  /** The user may have named another plugin. */
  static void warnIfUnused(SparkContext spark) {
    if (!spark.shuffleDriverComponents().supportsReliableStorage()) {
      LoggerFactory.getLogger(ReliableShuffleIo.class)
          .warn(
              "Spark does not know that map output outlives executors, and may compute it again."
                  + " Set {}={}.",
              KEY,
              ReliableShuffleIo.class.getName());
    }
  }

  @Override
  public ShuffleDriverComponents driver() {
    // A conf that was copied from another context may name this class with another store mode.
    boolean reliable = new Settings(conf).outputOutlivesExecutors();
    return new LocalDiskShuffleDriverComponents() {
      @Override
      public boolean supportsReliableStorage() {
        return reliable;
      }
    };
  }
}
