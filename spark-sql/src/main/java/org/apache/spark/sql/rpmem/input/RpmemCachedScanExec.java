package org.apache.spark.sql.rpmem.input;

import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.rpmem.compat.SqlNodes;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.rpmem.plan.ScanWrapperExec;
import org.apache.spark.util.Utils;

/** Runs a scan whose readers have the caching file system. */
public final class RpmemCachedScanExec extends ScanWrapperExec {
  private static final long serialVersionUID = 1L;
  private static final String HITS = "hitBytes";
  private static final String MISSES = "missBytes";

  private final String table;
  private final CacheAccess access;
  private scala.collection.immutable.Map<String, SQLMetric> metrics;

  public RpmemCachedScanExec(String table, CacheAccess access, SparkPlan child) {
    super(child);
    this.table = table;
    this.access = access;
  }

  @Override
  protected <T> RDD<T> wrap(RDD<T> scan) {
    return new CachedScanRdd<>(
        scan,
        InputCacheDriver.of(SqlNodes.session(this)),
        table,
        access,
        longMetric(HITS),
        longMetric(MISSES));
  }

  @Override
  public synchronized scala.collection.immutable.Map<String, SQLMetric> metrics() {
    if (metrics == null) {
      metrics =
          new scala.collection.immutable.Map.Map2<>(
              HITS, SQLMetrics.createSizeMetric(sparkContext(), "size read from the cache", -1),
              MISSES, SQLMetrics.createSizeMetric(sparkContext(), "size read from the source", -1));
    }
    return metrics;
  }

  @Override
  protected String detail() {
    return Utils.redact(conf().stringRedactionPattern(), table);
  }

  @Override
  protected SparkPlan withChild(SparkPlan child) {
    return new RpmemCachedScanExec(table, access, child);
  }

  @Override
  public int productArity() {
    return 3;
  }

  @Override
  public Object productElement(int index) {
    return List.of(table, access, child()).get(index);
  }
}
