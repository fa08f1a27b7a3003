package org.apache.spark.sql.rpmem.index;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.shuffle.rpmem.compat.ScalaSeqs;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.types.StructField;

/**
 * Says which keys of one indexed column a filter may accept. It understands only comparisons of the
 * bare column with constants of its own type, which treat equal values alike.
 *
 * @param place the column's, in its index
 */
record ColumnFilter(int place, StructField column) {
  /** Above any character that stands for a byte. */
  private static final char HIGHEST = 0x100;

  /** Empty if the filters may all accept any key. */
  Optional<KeyRanges> keys(List<Expression> filters) {
    return filters.stream().flatMap(filter -> keys(filter).stream()).reduce(KeyRanges::and);
  }

  private Optional<KeyRanges> keys(Expression filter) {
    if (filter instanceof And both) {
      return keys(List.of(both.left(), both.right()));
    } else if (filter instanceof Or either) {
      return keys(either.left()).flatMap(left -> keys(either.right()).map(left::or));
    } else if (filter instanceof IsNull test && isColumn(test.child())) {
      return Optional.of(anyOf(Stream.of((Object) null)));
    } else if (filter instanceof InSet in && isColumn(in.child())) {
      List<Object> values = new ArrayList<>();
      for (var rest = in.hset().iterator(); rest.hasNext(); ) {
        values.add(rest.next());
      }
      return Optional.of(anyOf(values.stream().filter(Objects::nonNull)));
    } else if (filter instanceof In in && isColumn(in.value())) {
      List<Expression> list = ScalaSeqs.get(in, "list");
      return Optional.of(list)
          .filter(all -> all.stream().allMatch(this::isConstant))
          .map(
              all ->
                  anyOf(
                      all.stream().map(each -> ((Literal) each).value()).filter(Objects::nonNull)));
    } else if (filter instanceof BinaryComparison comparison) {
      if (isColumn(comparison.left()) && isConstant(comparison.right())) {
        return compared(comparison, (Literal) comparison.right(), true);
      } else if (isColumn(comparison.right()) && isConstant(comparison.left())) {
        return compared(comparison, (Literal) comparison.left(), false);
      }
    }
    return Optional.empty();
  }

  private Optional<KeyRanges> compared(
      BinaryComparison filter, Literal constant, boolean columnFirst) {
    if (filter instanceof EqualTo || filter instanceof EqualNullSafe) {
      return Optional.of(anyOf(Stream.of(constant.value())));
    }
    boolean less = filter instanceof LessThan || filter instanceof LessThanOrEqual;
    boolean greater = filter instanceof GreaterThan || filter instanceof GreaterThanOrEqual;
    if (!(less || greater) || constant.value() == null || IndexKey.isCollated(column.dataType())) {
      return Optional.empty();
    }
    byte[] bytes = IndexKey.of(place, column.dataType(), constant.value());
    String key = KeyRanges.text(bytes);
    boolean strict =
        (filter instanceof LessThan || filter instanceof GreaterThan) && !IndexKey.isCut(bytes);
    String notNull = key.substring(0, 2);
    return Optional.of(
        less == columnFirst
            ? KeyRanges.between(notNull, strict ? key : KeyRanges.after(key))
            : KeyRanges.between(strict ? KeyRanges.after(key) : key, notNull + HIGHEST));
  }

  private KeyRanges anyOf(Stream<Object> values) {
    return KeyRanges.of(
        values
            .map(value -> KeyRanges.text(IndexKey.of(place, column.dataType(), value)))
            .map(key -> Map.entry(key, KeyRanges.after(key))));
  }

  private boolean isColumn(Expression value) {
    return value instanceof Attribute attribute
        && attribute.name().equals(column.name())
        && value.dataType().equals(column.dataType());
  }

  private boolean isConstant(Expression value) {
    return value instanceof Literal && value.dataType().equals(column.dataType());
  }
}
