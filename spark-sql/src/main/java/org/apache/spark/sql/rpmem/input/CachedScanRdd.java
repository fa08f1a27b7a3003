package org.apache.spark.sql.rpmem.input;

import io.rpmem.hadoop.cache.CachedScan;
import java.util.function.Supplier;
import org.apache.hadoop.fs.Path;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.rpmem.compat.Scala212Rdd;
import org.apache.spark.shuffle.rpmem.compat.ScalaSeqs;
import org.apache.spark.shuffle.rpmem.env.ServerTicket;
import org.apache.spark.shuffle.rpmem.memory.TaskEnd;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;

/** A scan's partitions, read through the input cache, and preferably where their pages are. */
final class CachedScanRdd<T> extends RDD<T> implements Scala212Rdd {
  private static final long serialVersionUID = 1L;

  private final transient InputCacheDriver driver;
  private final String table;
  private final CacheAccess access;
  private final ServerTicket ticket;
  private final boolean reportsStore;
  private final SQLMetric hitBytes;
  private final SQLMetric missBytes;
  private final ScanAccumulator reports;

  CachedScanRdd(
      RDD<T> scan,
      InputCacheDriver driver,
      String table,
      CacheAccess access,
      SQLMetric hitBytes,
      SQLMetric missBytes) {
    super(scan, scan.elementClassTag());
    this.driver = driver;
    this.table = table;
    this.access = access;
    this.hitBytes = hitBytes;
    this.missBytes = missBytes;
    ticket = driver.shuffle.ticket().orElse(null);
    reportsStore = driver.shuffle.metrics().isPresent();
    reports =
        new ScanAccumulator(
            report ->
                driver.onTaskEnd(table, Split.of(scan.partitions()[report.partition()]), report));
    scan.context().register(reports);
  }

  @Override
  public Partition[] getPartitions() {
    Partition[] partitions = scan().partitions();
    IcebergScan.useCachingFileSystem(partitions, new Path(table).toUri().getScheme(), context());
    return partitions;
  }

  /** With none, the scheduler goes on to those of the scan. */
  @Override
  public Seq<String> getPreferredLocations(Partition partition) {
    return ScalaSeqs.of(driver.locate(Split.of(partition)).stream().toList());
  }

  @Override
  public Iterator<T> compute(Partition partition, TaskContext context) {
    InputCacheExecutor executor = InputCacheExecutor.get();
    var scan =
        new CachedScan(
            executor.cache(access, ticket),
            table,
            Split.of(partition).stream().map(Split::file).toList(),
            context.getLocalProperty(InputCacheStatements.WARMING) != null);
    TaskEnd.then(
        context,
        () -> {
          hitBytes.add(scan.hitBytes());
          missBytes.add(scan.missBytes());
          reports.add(executor.report(partition.index(), scan));
          if (reportsStore) {
            executor.env.reportStore();
          }
        });
    Iterator<T> rows = scan.within(() -> scan().iterator(partition, context));
    // Readers open their files as they look for the next row.
    Supplier<Boolean> hasNext = rows::hasNext;
    return new AbstractIterator<>() {
      @Override
      public boolean hasNext() {
        return scan.within(hasNext);
      }

      @Override
      public T next() {
        return rows.next();
      }
    };
  }

  private RDD<T> scan() {
    return firstParent(elementClassTag());
  }
}
