package org.apache.spark.sql.rpmem.index;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.types.StructField;
import org.roaringbitmap.RoaringBitmap;

/** Finds the files that may pass a scan's filters, by one index. */
final class IndexSearch {
  /** A long chain of ORs over several columns takes a look-up for each link. */
  private static final int MAX_LOOKUPS = 32;

  private final IndexReader index;
  private final Configuration conf;
  private final List<ColumnFilter> columns = new ArrayList<>();
  private int lookups;

  IndexSearch(IndexReader index, HadoopFsRelation relation, Configuration conf) {
    this.index = index;
    this.conf = conf;
    for (StructField field : relation.dataSchema().fields()) {
      int place = index.manifest.columnNames().indexOf(field.name());
      if (place >= 0
          && index
              .manifest
              .columns()
              .get(place)
              .reading()
              .equals(ColumnReading.of(relation, field, conf))) {
        columns.add(new ColumnFilter(place, field));
      }
    }
  }

  /** Whether the table still has each of the index's columns, and reads it in the same way. */
  boolean hasAllColumns() {
    return columns.size() == index.manifest.columns().size();
  }

  /** Empty if the index can say nothing of those filters. */
  Optional<RoaringBitmap> files(List<Expression> filters) throws IOException {
    List<RoaringBitmap> required = new ArrayList<>();
    for (ColumnFilter column : columns) {
      Optional<KeyRanges> keys = column.keys(filters);
      if (keys.isPresent() && lookups++ < MAX_LOOKUPS) {
        required.add(index.files(keys.get(), conf));
      }
    }
    for (Expression filter : filters) {
      if (filter instanceof Or either && filter.references().size() > 1 && lookups < MAX_LOOKUPS) {
        Optional<RoaringBitmap> left = files(conjuncts(either.left()).toList());
        Optional<RoaringBitmap> right =
            left.isEmpty() ? left : files(conjuncts(either.right()).toList());
        right.ifPresent(files -> required.add(RoaringBitmap.or(left.get(), files)));
      }
    }
    return required.stream().reduce((a, b) -> RoaringBitmap.and(a, b));
  }

  private static Stream<Expression> conjuncts(Expression filter) {
    return filter instanceof And both
        ? Stream.concat(conjuncts(both.left()), conjuncts(both.right()))
        : Stream.of(filter);
  }
}
