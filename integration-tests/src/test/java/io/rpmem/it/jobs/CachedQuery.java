package io.rpmem.it.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;

/** What a query gave, and what Spark's SQL metrics say of its scans. */
public record CachedQuery(List<String> rows, long hitBytes, long missBytes, long files, String plan)
    implements Serializable {
  public static final String ENABLED = "spark.rpmem.inputCache.enabled";

  /** About 6 MB that do not compress, in four files. */
  public static final String ROWS =
      "SELECT id, xxhash64(id) AS a, xxhash64(id, 1) AS b, int(id % 2) AS p FROM range(0, 300000,"
          + " 1, 2)";

  /** Longer than a local file takes to settle. */
  private static final long SETTLING_MILLIS = 100;

  public static CachedQuery run(SparkSession session, String sql) throws InterruptedException {
    Thread.sleep(SETTLING_MILLIS);
    Dataset<Row> query = session.sql(sql);
    List<String> rows =
        query.collectAsList().stream().map(row -> row.mkString("|")).sorted().toList();
    SparkPlan plan = query.queryExecution().executedPlan();
    return new CachedQuery(
        rows,
        sum(plan, "hitBytes"),
        sum(plan, "missBytes"),
        sum(plan, "numFiles"),
        plan.toString());
  }

  /** Sums up both hashed columns of a table of {@link #ROWS}. */
  public static CachedQuery scan(SparkSession session, String table) throws InterruptedException {
    return run(session, "SELECT count(*), bit_xor(a), bit_xor(b) FROM " + table);
  }

  /** Writes {@link #ROWS}, and returns the name by which SQL reads them. */
  public static String write(SparkSession session, String format, Object folder) {
    session
        .sql(ROWS)
        .write()
        .format(format)
        .mode("overwrite")
        .partitionBy("p")
        .save(folder.toString());
    return format + ".`" + folder + "`";
  }

  /** The first run must read from the source, and the second nothing, and both as with no cache. */
  public static void assertCachedOnce(SparkSession session, String table)
      throws InterruptedException {
    session.sql("SET " + ENABLED + "=false");
    CachedQuery plain = scan(session, table);
    assertThat(plain.plan).doesNotContain("RpmemCachedScan");
    session.sql("SET " + ENABLED + "=true");
    CachedQuery cold = scan(session, table);
    CachedQuery warm = scan(session, table);
    assertThat(cold.rows).isEqualTo(plain.rows).isEqualTo(warm.rows);
    assertThat(cold.missBytes).as(cold.plan).isGreaterThan(4_000_000);
    assertThat(warm.missBytes).isZero();
    assertThat(warm.hitBytes).isGreaterThan(4_000_000);
  }

  private static long sum(SparkPlan plan, String metric) {
    if (plan instanceof AdaptiveSparkPlanExec adaptive) {
      return sum(adaptive.executedPlan(), metric);
    } else if (plan instanceof QueryStageExec stage) {
      return sum(stage.plan(), metric);
    }
    long[] total = {
      plan.metrics().contains(metric) ? Math.max(0, plan.longMetric(metric).value()) : 0
    };
    // The list of children has another class on each Scala.
    plan.mapChildren(
        child -> {
          total[0] += sum(child, metric);
          return child;
        });
    return total[0];
  }
}
