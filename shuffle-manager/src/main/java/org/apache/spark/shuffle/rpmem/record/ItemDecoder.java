package org.apache.spark.shuffle.rpmem.record;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** A cursor over items of {@link ItemFormat}. One thread at a time may call it. */
public final class ItemDecoder implements AutoCloseable {
  private final KryoItems kryo;
  private byte[] bytes;
  private int offset;

  ItemDecoder(KryoItems kryo) {
    this.kryo = kryo;
  }

  public void moveTo(byte[] bytes, int offset) {
    // Storing a reference runs the collector's write barrier, and the array seldom changes.
    if (this.bytes != bytes) {
      this.bytes = bytes;
    }
    this.offset = offset;
  }

  public int offset() {
    return offset;
  }

  /** Whether the next item decodes without Kryo, which is cheaper than a cache miss. */
  public boolean atPlainItem() {
    return (bytes[offset] & ItemFormat.TYPE_MASK) != ItemFormat.KRYO;
  }

  public Object read() {
    int type = bytes[offset] & ItemFormat.TYPE_MASK;
    int length = skip();
    int start = offset - length;
    return switch (type) {
      case ItemFormat.BYTES -> Arrays.copyOfRange(bytes, start, offset);
      case ItemFormat.INT -> Integer.valueOf((int) unzigzag(bits(start)));
      case ItemFormat.LONG -> Long.valueOf(unzigzag(bits(start)));
      case ItemFormat.DOUBLE ->
          Double.valueOf(Double.longBitsToDouble(Long.reverseBytes(bits(start))));
      case ItemFormat.LATIN1 -> new String(bytes, start, length, StandardCharsets.ISO_8859_1);
      case ItemFormat.UTF16 -> utf16(start, length);
      case ItemFormat.NULL -> null;
      default -> kryo.read(bytes, start, length);
    };
  }

  /** Steps over one item, and returns the length of its payload. */
  public int skip() {
    int length = bytes[offset++] & ItemFormat.LONG_ITEM;
    if (length == ItemFormat.LONG_ITEM) {
      length = Varint.read(bytes, offset);
      offset += Varint.sizeOf(length);
    }
    offset += length;
    return length;
  }

  private long bits(int start) {
    long bits = 0;
    for (int at = offset - 1; at >= start; at--) {
      bits = (bits << Byte.SIZE) | (bytes[at] & 0xFF);
    }
    return bits;
  }

  private static long unzigzag(long bits) {
    return (bits >>> 1) ^ -(bits & 1);
  }

  private String utf16(int start, int length) {
    return ByteBuffer.wrap(bytes, start, length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .asCharBuffer()
        .toString();
  }

  @Override
  public void close() {
    kryo.close();
  }
}
