package org.apache.spark.sql.rpmem.plan;

import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.rpmem.compat.ScalaSeqs;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.plans.physical.Distribution;
import org.apache.spark.sql.catalyst.plans.physical.UnspecifiedDistribution$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Option;
import scala.collection.immutable.Seq;

/** Stands directly above a scan, and hands on its rows or its batches of columns. */
public abstract class ScanWrapperExec extends UnaryPlan {
  private static final long serialVersionUID = 1L;

  private final SparkPlan child;

  protected ScanWrapperExec(SparkPlan child) {
    this.child = child;
  }

  /** What {@code EXPLAIN} says after the operator's name. */
  protected abstract String detail();

  protected <T> RDD<T> wrap(RDD<T> scan) {
    return scan;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return wrap(child.execute());
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    return wrap(child.executeColumnar());
  }

  @Override
  public boolean supportsColumnar() {
    return child.supportsColumnar();
  }

  @Override
  public Option<Seq<String>> vectorTypes() {
    return child.vectorTypes();
  }

  @Override
  public String argString(int maxFields) {
    return detail();
  }

  @Override
  public SparkPlan child() {
    return child;
  }

  @Override
  protected SparkPlan outputLike() {
    return child;
  }

  @Override
  public Seq<Distribution> requiredChildDistribution() {
    return ScalaSeqs.of(List.of(UnspecifiedDistribution$.MODULE$));
  }
}
