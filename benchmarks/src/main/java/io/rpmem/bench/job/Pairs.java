package io.rpmem.bench.job;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import scala.Tuple2;

/** Digests pairs of longs. Adding up the values of one key leaves the checksum as it was. */
final class Pairs {
  private Pairs() {}

  /** Where a key belongs. */
  interface Home extends Serializable {
    int partitionOf(long key);
  }

  static long hash(long key, long value) {
    return (Digest.mix(key) | 1) * value;
  }

  static Digest digest(JavaRDD<Tuple2<Long, Long>> pairs, Home home) {
    return Digest.sum(
        pairs
            .mapPartitions(
                part -> List.of(scan(part, TaskContext.getPartitionId(), home)).iterator())
            .collect());
  }

  static Digest scan(Iterator<Tuple2<Long, Long>> pairs, int partition, Home home) {
    long count = 0;
    long checksum = 0;
    long misplaced = 0;
    while (pairs.hasNext()) {
      Tuple2<Long, Long> pair = pairs.next();
      count++;
      checksum += hash(pair._1(), pair._2());
      misplaced += home.partitionOf(pair._1()) == partition ? 0 : 1;
    }
    return new Digest(count, checksum, misplaced);
  }

  /** The placement of Spark's HashPartitioner. */
  static Home byHashCode(int partitions) {
    return key -> Math.floorMod(Long.hashCode(key), partitions);
  }
}
