package io.rpmem.it.jobs;

import java.io.IOException;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** Loads the classes that most applications need, for a class-data archive. */
public final class WarmUp {
  private WarmUp() {}

  public static void main(String[] args) throws IOException {
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      RddJob.COMBINE.run(new JavaSparkContext(spark.sparkContext()), Format.KRYO, 100);
      spark.sql("SELECT id % 3, count(*) FROM range(9) GROUP BY 1 ORDER BY 1").collectAsList();
    }
  }
}
