package io.rpmem.bench.job;

import java.io.Serializable;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** Makes input at almost no cost: one record from each number of a range. */
final class Numbers {
  private Numbers() {}

  interface Maker<T> extends Serializable {
    T make(long number);
  }

  static JavaSparkContext context(SparkSession spark) {
    return JavaSparkContext.fromSparkContext(spark.sparkContext());
  }

  /** An RDD whose every partition holds just its own index. */
  static JavaRDD<Integer> tasks(SparkSession spark, int count) {
    return context(spark).parallelize(IntStream.range(0, count).boxed().toList(), count);
  }

  static <T> JavaRDD<T> generate(SparkSession spark, long count, int partitions, Maker<T> maker) {
    long share = count / partitions;
    long rest = count % partitions;
    return tasks(spark, partitions)
        .flatMap(
            i -> {
              long first = share * i + Math.min(i, rest);
              return range(first, first + share + (i < rest ? 1 : 0), maker);
            });
  }

  private static <T> Iterator<T> range(long first, long end, Maker<T> maker) {
    return new Iterator<>() {
      private long next = first;

      @Override
      public boolean hasNext() {
        return next < end;
      }

      @Override
      public T next() {
        return maker.make(next++);
      }
    };
  }
}
