package org.apache.spark.sql.rpmem.index;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.CollationKey;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * The stored form of a column's value. Keys compare as unsigned bytes, in Spark's order, and values
 * that Spark calls equal have one key. Numbers are big-endian, with the sign bit flipped.
 *
 * <pre>
 * key:              | the column's place in the index: u8 | 0 for NULL, or else 1 | value |
 * whole number, boolean, date, timestamp: i64
 * float, double:    the double's bits, all flipped if it is negative. One zero, and one NaN.
 * decimal:          its unscaled value, as i128
 * string, binary:   its first 256 bytes. With a collation, those of its collation key.
 * </pre>
 */
final class IndexKey {
  static final int MAX_COLUMNS = 32;

  private static final int MAX_VALUE_BYTES = 256;
  private static final int HEADER_BYTES = 2;

  private static final Set<DataType> FIXED_TYPES =
      Set.of(
          DataTypes.BooleanType,
          DataTypes.ByteType,
          DataTypes.ShortType,
          DataTypes.IntegerType,
          DataTypes.LongType,
          DataTypes.FloatType,
          DataTypes.DoubleType,
          DataTypes.DateType,
          DataTypes.TimestampType,
          DataTypes.TimestampNTZType,
          DataTypes.BinaryType);

  private IndexKey() {}

  static boolean supports(DataType type) {
    return FIXED_TYPES.contains(type) || type instanceof StringType || type instanceof DecimalType;
  }

  /** Such keys tell equal values, and nothing of their order. */
  static boolean isCollated(DataType type) {
    return type instanceof StringType && !type.equals(DataTypes.StringType);
  }

  /** Whether other values than one may have that key. */
  static boolean isCut(byte[] key) {
    return key.length == HEADER_BYTES + MAX_VALUE_BYTES;
  }

  /** Takes a value as Spark's rows hold it. */
  static byte[] of(int column, DataType type, Object value) {
    if (value == null) {
      return new byte[] {(byte) column, 0};
    }
    byte[] bytes = bytes(type, value);
    int length = Math.min(bytes.length, MAX_VALUE_BYTES);
    return ByteBuffer.allocate(HEADER_BYTES + length)
        .put((byte) column)
        .put((byte) 1)
        .put(bytes, 0, length)
        .array();
  }

  private static byte[] bytes(DataType type, Object value) {
    if (isCollated(type)) {
      return (byte[]) new CollationKey(new Literal(value, type)).eval(null);
    } else if (value instanceof UTF8String text) {
      return text.getBytes();
    } else if (value instanceof byte[] binary) {
      return binary;
    } else if (value instanceof Decimal decimal) {
      BigInteger unscaled =
          decimal.toJavaBigDecimal().setScale(((DecimalType) type).scale()).unscaledValue();
      return ByteBuffer.allocate(2 * Long.BYTES)
          .putLong(unscaled.shiftRight(Long.SIZE).longValue() ^ Long.MIN_VALUE)
          .putLong(unscaled.longValue())
          .array();
    }
    return ByteBuffer.allocate(Long.BYTES).putLong(signed(value) ^ Long.MIN_VALUE).array();
  }

  private static long signed(Object value) {
    if (value instanceof Float || value instanceof Double) {
      // Adding zero turns -0.0 into 0.0.
      long bits = Double.doubleToLongBits(((Number) value).doubleValue() + 0.0);
      return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
    }
    return value instanceof Boolean flag ? (flag ? 1 : 0) : ((Number) value).longValue();
  }
}
