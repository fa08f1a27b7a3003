package org.apache.spark.shuffle.rpmem.compat;

import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import scala.collection.Seq;

/** As {@link Scala212Plan}, for a command. */
public interface Scala212Command {
  Seq<Attribute> output();

  Seq<Row> run(SparkSession session);
}
