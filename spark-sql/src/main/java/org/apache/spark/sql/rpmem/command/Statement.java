package org.apache.spark.sql.rpmem.command;

import java.io.IOException;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** One of our statements, parsed. It does nothing until it is run. */
public interface Statement {
  default StructType schema() {
    return new StructType();
  }

  List<Row> run(SparkSession session) throws IOException;
}
