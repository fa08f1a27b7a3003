package io.rpmem.bench.job;

import java.io.IOException;
import java.util.Locale;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.sql.SparkSession;

/** Writes a folder of TeraGen's files, for {@link TeraSort} to read. */
public record TeraGen(long records, int files, String output) implements Job {
  @Override
  public String describe() {
    return String.format(Locale.ROOT, "%,d records of 100 bytes to %s", records, output);
  }

  @Override
  public Run prepare(SparkSession spark) throws IOException {
    Configuration conf = spark.sparkContext().hadoopConfiguration();
    Path folder = TeraFiles.qualify(output, conf);
    TeraFiles.createEmpty(folder, conf);
    var generated =
        JavaPairRDD.fromJavaRDD(Numbers.generate(spark, records, files, TeraRecord::generate));
    return () -> TeraSort.write(generated, folder, conf);
  }
}
