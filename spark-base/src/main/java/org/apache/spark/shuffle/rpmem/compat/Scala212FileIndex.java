package org.apache.spark.shuffle.rpmem.compat;

import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.PartitionDirectory;
import scala.collection.Seq;

/** As {@link Scala212Plan}, for a listing of a table's files. */
public interface Scala212FileIndex {
  Seq<Path> rootPaths();

  Seq<PartitionDirectory> listFiles(Seq<Expression> partitionFilters, Seq<Expression> dataFilters);
}
