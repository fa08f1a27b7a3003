package org.apache.spark.sql.rpmem.index;

import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** The form of an index's entries. */
enum IndexType {
  /** An entry is a {@code key} and the number of one {@code file} that has it. */
  BTREE("file"),

  /** An entry is a {@code key} and a portable Roaring bitmap of all its {@code files}. */
  BITMAP("files");

  static final String KEY = "key";

  final String field;

  IndexType(String field) {
    this.field = field;
  }

  StructType schema() {
    return new StructType()
        .add(KEY, DataTypes.BinaryType, false)
        .add(field, this == BTREE ? DataTypes.IntegerType : DataTypes.BinaryType, false);
  }
}
