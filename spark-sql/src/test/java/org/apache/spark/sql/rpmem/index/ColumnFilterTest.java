package org.apache.spark.sql.rpmem.index;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.shuffle.rpmem.compat.ScalaSeqs;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.package$;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The keys that a filter asks for must be those of the values that Spark's own evaluation passes.
 */
class ColumnFilterTest {
  private static final String LONG_TEXT = "x".repeat(255);

  static Stream<Arguments> columns() {
    return Stream.of(
        Arguments.of("boolean", List.of(false, true)),
        Arguments.of("byte", List.of(Byte.MIN_VALUE, (byte) -1, (byte) 0, Byte.MAX_VALUE)),
        Arguments.of("date", List.of(-719_162, -1, 0, 255, 256)),
        Arguments.of("timestamp", List.of(Long.MIN_VALUE, -1L, 0L, 1L << 40, Long.MAX_VALUE)),
        Arguments.of(
            "float",
            List.of(
                Float.NaN, Float.intBitsToFloat(-1), -0f, 0f, -1f, -2f, Float.POSITIVE_INFINITY)),
        Arguments.of(
            "double",
            List.of(
                Double.NaN,
                -0d,
                0d,
                Double.MIN_VALUE,
                -Double.MIN_VALUE,
                Double.NEGATIVE_INFINITY)),
        Arguments.of(
            "decimal(38,2)",
            Stream.of(
                    "-9e35",
                    "-1",
                    "0",
                    "0.01",
                    "1",
                    "1.00",
                    "92233720368547758.08",
                    "184467440737095516.16",
                    "9e35")
                .map(text -> Decimal.apply(text))
                .toList()),
        Arguments.of(
            "binary",
            List.of(new byte[0], new byte[1], new byte[2], new byte[] {-1}, new byte[] {1})),
        Arguments.of(
            "string",
            texts(
                "",
                "a",
                "a\0",
                "a ",
                "A",
                "\u00e9",
                LONG_TEXT,
                LONG_TEXT + "a",
                LONG_TEXT + "aa",
                LONG_TEXT + "ab")),
        Arguments.of(
            "string collate UTF8_LCASE",
            texts("", "a", "A", "a ", "\u00c4", "\u00e4", "\u0130", "i\u0307")),
        Arguments.of("string collate UNICODE_CI_AI_RTRIM", texts("a", "A ", "\u00e4", "b")));
  }

  @ParameterizedTest
  @MethodSource("columns")
  void randomFiltersMissNoValue(String typeName, List<Object> notNull) {
    StructField field = new StructType().add("c", typeName).fields()[0];
    DataType type = field.dataType();
    Attribute column = DataTypeUtils.toAttribute(field);
    List<Object> values = Stream.concat(notNull.stream(), Stream.of((Object) null)).toList();
    Random random = new Random(1);
    int skips = 0;
    for (int trial = 0; trial < 400; trial++) {
      Expression filter =
          filter(
              column,
              () -> new Literal(notNull.get(random.nextInt(notNull.size())), type),
              random,
              2);
      Optional<KeyRanges> keys = new ColumnFilter(3, field).keys(List.of(filter));
      Expression bound =
          BindReferences.bindReference(
              filter, package$.MODULE$.AttributeSeq(ScalaSeqs.of(List.of(column))), false);
      for (Object value : values) {
        byte[] key = IndexKey.of(3, type, value);
        boolean kept =
            keys.isEmpty() || keys.get().overlaps(KeyRanges.text(key), KeyRanges.text(key));
        boolean passes =
            Boolean.TRUE.equals(bound.eval(new GenericInternalRow(new Object[] {value})));
        if (passes || !(IndexKey.isCut(key) || IndexKey.isCollated(type))) {
          assertThat(kept).as("%s for %s", filter, value).isEqualTo(passes);
        }
        skips += kept ? 0 : 1;
      }
    }
    assertThat(skips).isGreaterThan(100);
  }

  /** Stored indexes hold these bytes. */
  @Test
  void keysAreAsReleased() {
    assertThat(
            Stream.of(
                    IndexKey.of(0, DataTypes.IntegerType, null),
                    IndexKey.of(1, DataTypes.IntegerType, -2),
                    IndexKey.of(2, DataTypes.FloatType, -1f),
                    IndexKey.of(3, new DecimalType(5, 1), Decimal.apply(3)),
                    IndexKey.of(4, DataTypes.StringType, UTF8String.fromString("a")))
                .map(HexFormat.of()::formatHex))
        .containsExactly(
            "0000",
            "01017ffffffffffffffe",
            "0201400fffffffffffff",
            "0301" + "80" + "00".repeat(14) + "1e",
            "040161");
  }

  private static Expression filter(
      Attribute column, Supplier<Literal> constant, Random random, int depth) {
    boolean columnFirst = random.nextBoolean();
    Expression left = columnFirst ? column : constant.get();
    Expression right = columnFirst ? constant.get() : column;
    return switch (random.nextInt(depth == 0 ? 8 : 14)) {
      case 0 -> new EqualTo(left, right);
      case 1 -> new EqualNullSafe(left, right);
      case 2 -> new LessThan(left, right);
      case 3 -> new LessThanOrEqual(left, right);
      case 4 -> new GreaterThan(left, right);
      case 5 -> new GreaterThanOrEqual(left, right);
      case 6 -> new IsNull(column);
      case 7 ->
          new In(
              column,
              ScalaSeqs.of(
                  List.of(constant.get(), constant.get(), new Literal(null, column.dataType()))));
      case 8, 9, 10 ->
          new And(
              filter(column, constant, random, depth - 1),
              filter(column, constant, random, depth - 1));
      default ->
          new Or(
              filter(column, constant, random, depth - 1),
              filter(column, constant, random, depth - 1));
    };
  }

  private static List<UTF8String> texts(String... texts) {
    return Stream.of(texts).map(UTF8String::fromString).toList();
  }
}
