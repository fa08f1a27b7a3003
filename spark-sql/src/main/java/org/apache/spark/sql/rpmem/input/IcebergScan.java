package org.apache.spark.sql.rpmem.input;

import io.rpmem.hadoop.cache.CachingFileSystem;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.ClassUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.shuffle.rpmem.compat.PrivateFields;
import org.apache.spark.shuffle.rpmem.compat.ScalaSeqs;
import org.apache.spark.shuffle.rpmem.compat.SqlNodes;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.datasources.v2.DataSourceRDDPartition;
import org.apache.spark.sql.rpmem.plan.TableLocation;
import org.apache.spark.util.Utils;

/**
 * Reaches into the scans of Iceberg, which may be missing or in another class loader. Its readers
 * take Hadoop's settings from a {@code FileIO} in a broadcast, so we give them a changed copy.
 */
final class IcebergScan {
  private static final String SCAN = "org.apache.iceberg.spark.source.SparkBatchQueryScan";

  private IcebergScan() {}

  static Optional<Path> location(BatchScanExec plan) {
    return Optional.of(plan)
        .filter(scan -> scan.scan().getClass().getName().equals(SCAN))
        .map(scan -> scan.table().properties().get("location"))
        .map(location -> TableLocation.qualified(new Path(location), SqlNodes.session(plan)));
  }

  static List<InputPartition> inputs(Partition partition) {
    return partition instanceof DataSourceRDDPartition source
        ? SqlNodes.inputPartitions(source)
        : List.of();
  }

  static Stream<Split> splits(InputPartition input) {
    var tasks = (Collection<?>) ScalaSeqs.call(PrivateFields.named(input, "taskGroup"), "tasks");
    return tasks.stream()
        .map(
            task ->
                new Split(
                    new Path(ScalaSeqs.call(ScalaSeqs.call(task, "file"), "path").toString()),
                    (Long) ScalaSeqs.call(task, "start")));
  }

  /** Changes the partitions, which belong to one scan. */
  static void useCachingFileSystem(Partition[] partitions, String scheme, SparkContext spark) {
    Map<Long, Broadcast<?>> copies = new HashMap<>();
    for (Partition partition : partitions) {
      for (InputPartition input : inputs(partition)) {
        PrivateFields.replaceAll(
            input,
            Broadcast.class,
            shared -> copies.computeIfAbsent(shared.id(), id -> copy(shared, scheme, spark)));
      }
    }
  }

  /** The value is a table, or in later releases its FileIO. That for S3 does not use Hadoop. */
  private static Broadcast<?> copy(Broadcast<?> shared, String scheme, SparkContext spark) {
    Object value = shared.value();
    Object copy = Utils.deserialize(Utils.serialize(value), value.getClass().getClassLoader());
    Object fileIo = isA(copy, "Table") ? ScalaSeqs.call(copy, "io") : copy;
    if (!isA(fileIo, "hadoop.HadoopConfigurable")
        || !(ScalaSeqs.call(fileIo, "getConf") instanceof Configuration own)) {
      return shared;
    }
    Configuration conf = new Configuration(own);
    CachingFileSystem.settings(scheme, conf::get).forEach(conf::set);
    ScalaSeqs.call(fileIo, "setConf", conf);
    return JavaSparkContext.fromSparkContext(spark).broadcast(copy);
  }

  private static boolean isA(Object value, String type) {
    return ClassUtils.getAllInterfaces(value.getClass()).stream()
        .anyMatch(each -> each.getName().equals("org.apache.iceberg." + type));
  }
}
