package io.rpmem.bench.job;

import java.util.Locale;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.functions;
import org.apache.spark.unsafe.hash.Murmur3_x86_32;
import scala.Tuple2;

/**
 * Repartitions pairs of longs so finely that a block holds three of them on average.
 *
 * @param floor true to run as many tasks with no shuffle between them, the reducers empty
 */
public record SmallBlocks(boolean dataFrame, int maps, int reducers, boolean floor) implements Job {
  private static final int RECORDS_PER_BLOCK = 3;

  /** The seed of Spark SQL's xxhash64 and of its hash partitioning. */
  private static final int SQL_SEED = 42;

  @Override
  public String describe() {
    return String.format(
        Locale.ROOT, "%,d pairs of longs, %,d maps by %,d reducers", records(), maps, reducers);
  }

  @Override
  public Run prepare(SparkSession spark) {
    int partitions = reducers;
    Pairs.Home home =
        dataFrame
            ? key -> Math.floorMod(Murmur3_x86_32.hashLong(key, SQL_SEED), partitions)
            : Pairs.byHashCode(partitions);
    if (floor) {
      return () -> {
        Pairs.digest(pairs(spark), home);
        Pairs.digest(Numbers.generate(spark, 0, partitions, SmallBlocks::pair), home);
      };
    }
    long checksum = LongStream.range(0, records()).map(i -> Pairs.hash(key(i), i)).sum();
    return () -> Pairs.digest(pairs(spark), home).check(new Digest(records(), checksum, 0));
  }

  private JavaRDD<Tuple2<Long, Long>> pairs(SparkSession spark) {
    if (dataFrame) {
      var rows = spark.range(0, records(), 1, maps).selectExpr("xxhash64(id) AS key", "id");
      return (floor ? rows : rows.repartition(reducers, functions.col("key")))
          .queryExecution()
          .toRdd()
          .toJavaRDD()
          .map(row -> new Tuple2<>(row.getLong(0), row.getLong(1)));
    }
    var pairs = Numbers.generate(spark, records(), maps, SmallBlocks::pair);
    return floor
        ? pairs
        : JavaPairRDD.fromJavaRDD(pairs)
            .partitionBy(new HashPartitioner(reducers))
            .rdd()
            .toJavaRDD();
  }

  private long records() {
    return (long) maps * reducers * RECORDS_PER_BLOCK;
  }

  private static long key(long number) {
    return XXH64.hashLong(number, SQL_SEED);
  }

  private static Tuple2<Long, Long> pair(long number) {
    return new Tuple2<>(key(number), number);
  }
}
