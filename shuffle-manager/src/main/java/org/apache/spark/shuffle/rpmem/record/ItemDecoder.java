package org.apache.spark.shuffle.rpmem.record;

import io.rpmem.store.format.Item;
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
    return Item.type(bytes, offset) != Item.KRYO;
  }

  public Object read() {
    int type = Item.type(bytes, offset);
    int length = skip();
    int start = offset - length;
    return switch (type) {
      case Item.BYTES -> Arrays.copyOfRange(bytes, start, offset);
      case Item.INT -> Integer.valueOf((int) Item.whole(bytes, start, offset));
      case Item.LONG -> Long.valueOf(Item.whole(bytes, start, offset));
      case Item.DOUBLE -> Double.valueOf(Item.real(bytes, start, offset));
      case Item.LATIN1 -> new String(bytes, start, length, StandardCharsets.ISO_8859_1);
      case Item.UTF16 -> utf16(start, length);
      case Item.NULL -> null;
      default -> kryo.read(bytes, start, length);
    };
  }

  /** Steps over one item, and returns the length of its payload. */
  public int skip() {
    int length = Item.payloadBytes(bytes, offset);
    offset += Item.headBytes(length) + length;
    return length;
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
