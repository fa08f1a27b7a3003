package org.apache.spark.shuffle.rpmem.sort;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.spark.shuffle.rpmem.record.ItemDecoder;

/** Serialized records in arrival order, each after its key's prefix, in chunks cut from pages. */
final class Bucket {
  private static final int CHUNK_BYTES = 8 << 10;
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final RecordPages pages;
  // Per chunk: the place where its records start, and the place where they end.
  private long[] bounds = new long[8];
  private int chunks;
  private byte[] page;
  private int offset;
  private int limit;
  private int records;
  private long keyBytes;

  Bucket(RecordPages pages) {
    this.pages = pages;
  }

  /** Copies in the record from {@code start} to {@code end}, whose key ends at {@code keyEnd}. */
  void add(long prefix, byte[] source, int start, int keyEnd, int end) {
    int bytes = Long.BYTES + end - start;
    if (bytes > limit - offset) {
      addChunk(bytes);
    }
    LONG.set(page, offset, prefix);
    System.arraycopy(source, start, page, offset + Long.BYTES, end - start);
    offset += bytes;
    records++;
    keyBytes += keyEnd - start;
  }

  private void addChunk(int neededBytes) {
    endChunk();
    if (2 * chunks == bounds.length) {
      bounds = Arrays.copyOf(bounds, 2 * bounds.length);
    }
    int bytes = neededBytes > CHUNK_BYTES / 8 ? neededBytes : CHUNK_BYTES;
    long place = pages.allocate(bytes);
    bounds[2 * chunks++] = place;
    page = pages.pageOf(place);
    offset = (int) place;
    limit = offset + bytes;
  }

  private void endChunk() {
    if (chunks > 0) {
      long start = bounds[2 * chunks - 2];
      bounds[2 * chunks - 1] = start + (offset - (int) start);
    }
  }

  int records() {
    return records;
  }

  long keyBytes() {
    return keyBytes;
  }

  /** Fills in each record's prefix and place. */
  void list(ItemDecoder items, long[] prefixes, long[] places) {
    endChunk();
    int record = 0;
    for (int chunk = 0; chunk < chunks; chunk++) {
      long start = bounds[2 * chunk];
      byte[] bytes = pages.pageOf(start);
      pages.prefetch(start, bounds[2 * chunk + 1]);
      long pageBits = start - (int) start;
      for (int at = (int) start; at < (int) bounds[2 * chunk + 1]; at = items.offset()) {
        prefixes[record] = (long) LONG.get(bytes, at);
        places[record++] = pageBits + at + Long.BYTES;
        items.moveTo(bytes, at + Long.BYTES);
        items.skip();
        items.skip();
      }
    }
  }
}
