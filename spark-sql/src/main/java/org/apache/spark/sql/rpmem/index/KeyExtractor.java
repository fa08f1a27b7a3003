package org.apache.spark.sql.rpmem.index;

import java.net.URI;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * Turns rows of the indexed columns, followed by their file's name, into entries of a BTREE.
 *
 * @param numbers by each file's path
 */
record KeyExtractor(List<DataType> types, Broadcast<HashMap<String, Integer>> numbers)
    implements FlatMapFunction<Iterator<InternalRow>, Row> {
  @Override
  public Iterator<Row> call(Iterator<InternalRow> rows) {
    return new Iterator<>() {
      private InternalRow row;
      private int column = types.size();
      private UTF8String file;
      private Integer number;

      @Override
      public boolean hasNext() {
        return column < types.size() || rows.hasNext();
      }

      @Override
      public Row next() {
        if (column == types.size()) {
          row = rows.next();
          column = 0;
          if (!row.getUTF8String(types.size()).equals(file)) {
            file = row.getUTF8String(types.size()).clone();
            number = numbers.value().get(new Path(URI.create(file.toString())).toString());
            Objects.requireNonNull(number, file + " was not listed");
          }
        }
        DataType type = types.get(column);
        byte[] key = IndexKey.of(column, type, row.isNullAt(column) ? null : row.get(column, type));
        column++;
        return RowFactory.create(key, number);
      }
    };
  }
}
