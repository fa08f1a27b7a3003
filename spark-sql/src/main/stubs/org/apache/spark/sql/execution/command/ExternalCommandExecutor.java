package org.apache.spark.sql.execution.command;

import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.ExternalCommandRunner;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** What the compiler sees in place of Spark's class, as for {@code Exchange}. */
public class ExternalCommandExecutor extends LogicalPlan implements java.io.Serializable {
  private static final long serialVersionUID = 1L;

  public ExternalCommandExecutor(
      ExternalCommandRunner runner, String command, Map<String, String> options) {}

  public native String command();

  public native Seq<Row> run(SparkSession session);

  @Override
  public native Seq<Attribute> output();

  @Override
  public native Seq<LogicalPlan> children();

  @Override
  public native LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children);

  @Override
  public native boolean canEqual(Object other);

  @Override
  public native int productArity();

  @Override
  public native Object productElement(int index);
}
