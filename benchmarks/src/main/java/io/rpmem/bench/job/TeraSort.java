package io.rpmem.bench.job;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.SerializableConfiguration;

/**
 * Sorts 100-byte records by their 10-byte keys, and checks order, count and checksum.
 *
 * @param records how many to generate, if there is no input
 * @param partitions maps and reducers alike; 0 gives each about 128 MB and keeps every core busy
 * @param input a folder of TeraGen files, or null
 * @param output a folder for the sorted files, or null
 * @param keepOutput false to delete the files again, so that the next run finds the folder empty
 */
public record TeraSort(
    Mode mode, long records, int partitions, String input, String output, boolean keepOutput)
    implements Job {
  public static final int RECORD_BYTES = TeraRecord.BYTES;
  private static final long RECORDS_PER_PARTITION = 1_280_000;

  /** Which comparator sorts. */
  public enum Mode {
    KEY_PREFIX,
    PLAIN,
    /** None: the records are made and checked, and not shuffled. */
    FLOOR
  }

  public static TeraSort generated(Mode mode, long bytes, int partitions) {
    return new TeraSort(mode, Math.max(1, bytes / RECORD_BYTES), partitions, null, null, false);
  }

  @Override
  public TeraSort keepingOutput() {
    return new TeraSort(mode, records, partitions, input, output, true);
  }

  @Override
  public String describe() {
    String data =
        input != null ? input : String.format(Locale.ROOT, "%,d records of 100 bytes", records);
    return data
        + (partitions == 0 ? "" : " in " + partitions + " partitions")
        + (mode == Mode.FLOOR ? ", not shuffled" : "");
  }

  @Override
  public Run prepare(SparkSession spark) throws IOException {
    Configuration conf = spark.sparkContext().hadoopConfiguration();
    Path from = input == null ? null : TeraFiles.qualify(input, conf);
    Path to = output == null ? null : TeraFiles.qualify(output, conf);
    long count = from == null ? records : TeraFiles.countRecords(from, conf);
    if (to != null) {
      TeraFiles.createEmpty(to, conf);
    }
    int parts = partitions > 0 ? partitions : partitionsFor(count, spark);
    JavaPairRDD<byte[], byte[]> unsorted =
        JavaPairRDD.fromJavaRDD(
            from == null
                ? Numbers.generate(spark, count, parts, TeraRecord::generate)
                : Numbers.context(spark)
                    .binaryRecords(from.toString(), RECORD_BYTES)
                    .map(TeraRecord::split));
    if (mode == Mode.FLOOR) {
      return () -> scan(unsorted);
    }
    Digest expected = new Digest(count, SortedPart.total(scan(unsorted)).checksum(), 0);
    TeraKeyOrder order = mode == Mode.PLAIN ? new TeraKeyOrder() : new TeraKeyOrder.Prefixed();
    return new Run() {
      @Override
      public void execute() {
        var sorted =
            unsorted.repartitionAndSortWithinPartitions(new TeraKeyOrder.Ranges(parts), order);
        SortedPart.check(to == null ? scan(sorted) : write(sorted, to, conf), expected);
      }

      @Override
      public void finish() throws IOException {
        if (to != null && !keepOutput) {
          TeraFiles.deleteParts(to, parts, conf);
        }
      }
    };
  }

  private static int partitionsFor(long records, SparkSession spark) {
    int cores = spark.sparkContext().defaultParallelism();
    return Math.toIntExact(((records - 1) / (RECORDS_PER_PARTITION * cores) + 1) * cores);
  }

  private static List<SortedPart> scan(JavaPairRDD<byte[], byte[]> rdd) {
    return rdd.mapPartitions(part -> List.of(SortedPart.scan(part, null)).iterator()).collect();
  }

  static List<SortedPart> write(JavaPairRDD<byte[], byte[]> rdd, Path output, Configuration conf) {
    var shipped = new SerializableConfiguration(conf);
    return rdd.mapPartitions(
            part -> List.of(TeraFiles.write(part, output, shipped.value())).iterator())
        .collect();
  }
}
