package org.apache.spark.shuffle.rpmem.record;

import com.esotericsoftware.kryo.io.Output;
import io.rpmem.store.format.Item;
import io.rpmem.store.format.Varint;
import org.apache.spark.unsafe.Platform;

/** Writes {@link ItemFormat}. */
final class ItemEncoder implements RecordEncoder {
  private static final int MAX_HEAD_BYTES = 1 + Varint.MAX_BYTES;

  private final RecordBuffer buffer;
  private final KryoItems kryo;

  ItemEncoder(RecordBuffer buffer, KryoItems kryo) {
    this.buffer = buffer;
    this.kryo = kryo;
  }

  @Override
  public void write(int partition, Object key, Object value) {
    writeItem(key);
    writeItem(value);
    buffer.endPiece(partition);
  }

  private void writeItem(Object item) {
    if (item instanceof byte[] bytes) {
      writeBytes(Item.BYTES, bytes, bytes.length);
    } else if (item instanceof Integer number) {
      writeBits(Item.INT, Item.ofWhole(number));
    } else if (item instanceof Long number) {
      writeBits(Item.LONG, Item.ofWhole(number));
    } else if (item instanceof String text) {
      writeString(text);
    } else if (item instanceof Double number) {
      writeBits(Item.DOUBLE, Item.ofDouble(number));
    } else if (item == null) {
      writeBits(Item.NULL, 0);
    } else {
      Output output = kryo.write(item);
      writeBytes(Item.KRYO, output.getBuffer(), output.position());
    }
  }

  private void writeBits(int type, long bits) {
    int length = (Long.SIZE + 7 - Long.numberOfLeadingZeros(bits)) / Byte.SIZE;
    long at = buffer.reserve(1 + Long.BYTES);
    Platform.putByte(null, at, (byte) (type | length));
    Platform.putLong(null, at + 1, bits);
    buffer.advanceTo(at + 1 + length);
  }

  private void writeBytes(int type, byte[] bytes, int length) {
    long at = writeHead(type, length);
    Platform.copyMemory(bytes, Platform.BYTE_ARRAY_OFFSET, null, at, length);
    buffer.advanceTo(at + length);
  }

  private void writeString(String text) {
    int chars = text.length();
    long at = writeHead(Item.LATIN1, chars);
    int seenBits = 0;
    for (int i = 0; i < chars; i++) {
      char c = text.charAt(i);
      seenBits |= c;
      Platform.putByte(null, at + i, (byte) c);
    }
    if (seenBits <= 0xFF) {
      buffer.advanceTo(at + chars);
      return;
    }
    // Starts the item again. Raw chars, because a charset would replace an unpaired surrogate.
    at = writeHead(Item.UTF16, 2L * chars);
    for (int i = 0; i < chars; i++) {
      Platform.putShort(null, at + 2L * i, (short) text.charAt(i));
    }
    buffer.advanceTo(at + 2L * chars);
  }

  /** Makes room for a whole item, writes its head, and returns the payload's address. */
  private long writeHead(int type, long length) {
    long at = buffer.reserve(MAX_HEAD_BYTES + length);
    Platform.putByte(null, at, (byte) (type | (int) Math.min(length, Item.LONG_ITEM)));
    return length < Item.LONG_ITEM ? at + 1 : Varint.write(at + 1, (int) length);
  }

  @Override
  public void close() {
    kryo.close();
  }
}
