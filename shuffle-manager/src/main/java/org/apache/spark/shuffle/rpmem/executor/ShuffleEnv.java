package org.apache.spark.shuffle.rpmem.executor;

import io.rpmem.client.store.MeteredStore;
import io.rpmem.format.GroupId;
import io.rpmem.format.frame.FrameCoding;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import javax.crypto.SecretKey;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.rpmem.env.RpmemEnv;
import org.apache.spark.shuffle.rpmem.env.ServerTicket;
import org.apache.spark.shuffle.rpmem.frame.SparkCompressor;
import org.apache.spark.shuffle.rpmem.frame.StockCoding;
import org.apache.spark.shuffle.rpmem.metrics.CountersAccumulator;
import org.apache.spark.shuffle.rpmem.metrics.Meter;
import org.apache.spark.shuffle.rpmem.metrics.Metric;
import org.apache.spark.shuffle.rpmem.settings.Encryption;

/** Opens shuffles for the tasks of one executor. Any thread may call it. */
public final class ShuffleEnv {
  final RpmemEnv env;
  private final FrameCoding outputCoding;
  private final FrameCoding spillCoding;
  final StockCoding stockCoding;
  private final boolean encrypts;
  final StoreMode mode;
  final AtomicLong spillNumbers = new AtomicLong();

  public ShuffleEnv(SparkEnv spark, RpmemEnv env) throws IOException {
    this.env = env;
    SparkConf conf = spark.conf();
    outputCoding = SparkCompressor.coding(conf, conf.getBoolean("spark.shuffle.compress", true));
    spillCoding =
        SparkCompressor.coding(conf, conf.getBoolean("spark.shuffle.spill.compress", true));
    stockCoding = new StockCoding(conf, spark.serializerManager());
    encrypts = Encryption.isOn(conf);
    mode = StoreMode.of(spark, env);
  }

  /** Takes what the driver has put in the shuffle's handle. It waits for no server. */
  public OpenShuffle open(
      int shuffleId,
      Optional<ServerTicket> ticket,
      Optional<String> folder,
      Optional<SecretKey> frameKey,
      Optional<CountersAccumulator> toDriver)
      throws IOException {
    MeteredStore store = mode.open(ticket, folder);
    var outputs =
        new StoredGroup(GroupId.ofShuffle(shuffleId), store, withKey(outputCoding, frameKey));
    var meter =
        new Meter(
            step -> {
              env.count(step, toDriver);
              if (step.get(Metric.SPILLS) == 0) {
                mode.afterTransfer(store);
              }
            });
    return new OpenShuffle(this, outputs, withKey(spillCoding, frameKey), meter);
  }

  private FrameCoding withKey(FrameCoding coding, Optional<SecretKey> key) {
    return encrypts ? coding.encryptedWith(key.orElseThrow()) : coding;
  }

  public void deleteShuffle(int shuffleId) {
    mode.deleteShuffle(GroupId.ofShuffle(shuffleId));
  }
}
