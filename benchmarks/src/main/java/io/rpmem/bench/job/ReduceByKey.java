package io.rpmem.bench.job;

import java.util.BitSet;
import java.util.Locale;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/**
 * Sums longs by key. The keys are drawn at random from half as many as there are records.
 *
 * @param floor true to make and check the records without a shuffle
 */
public record ReduceByKey(int records, int partitions, boolean floor) implements Job {
  @Override
  public String describe() {
    return String.format(
        Locale.ROOT,
        "%,d pairs of longs, keys drawn from %,d, in %d partitions",
        records,
        keys(),
        partitions);
  }

  @Override
  public Run prepare(SparkSession spark) {
    var pairs = Numbers.generate(spark, records, partitions, i -> new Tuple2<>(key(i), i));
    Pairs.Home home = Pairs.byHashCode(partitions);
    if (floor) {
      return () -> Pairs.digest(pairs, home);
    }
    Digest expected = expected();
    return () -> {
      var sums = JavaPairRDD.fromJavaRDD(pairs).reduceByKey(Long::sum, partitions);
      Pairs.digest(sums.rdd().toJavaRDD(), home).check(expected);
    };
  }

  private Digest expected() {
    BitSet seen = new BitSet(keys());
    long checksum = 0;
    for (int i = 0; i < records; i++) {
      seen.set((int) key(i));
      checksum += Pairs.hash(key(i), i);
    }
    return new Digest(seen.cardinality(), checksum, 0);
  }

  private int keys() {
    return records / 2 + 1;
  }

  private long key(long number) {
    return (Digest.mix(number) >>> 1) % keys();
  }
}
