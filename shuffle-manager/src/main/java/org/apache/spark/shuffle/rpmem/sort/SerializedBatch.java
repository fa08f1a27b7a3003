package org.apache.spark.shuffle.rpmem.sort;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.function.IntConsumer;
import org.apache.spark.shuffle.rpmem.frame.FrameReader;
import org.apache.spark.shuffle.rpmem.memory.SortPages;
import org.apache.spark.shuffle.rpmem.record.HeldRecords;
import org.apache.spark.shuffle.rpmem.record.ItemDecoder;
import scala.Product2;
import scala.Tuple2;

/**
 * Records to sort that stay serialized, in pages that their frames are copied to. The collector
 * sees a few large arrays, and a record becomes objects only as it is handed out.
 */
final class SerializedBatch implements Batch<FrameReader> {
  private static final int KEY_OVERHEAD_BYTES = 32;
  private static final int PREFETCH_RECORDS = 32;
  private static final int CACHE_LINE_BYTES = 64;

  private final ItemDecoder items;
  private final SortPages sharedPages;
  private final KeySorter sorter;
  private final IntConsumer onRecords;
  // Filled only when the comparator needs every key, to save decoding each twice.
  private final HeldRecords keys = new HeldRecords();

  private byte[][] pages = new byte[16][];
  private int pageCount;
  private int pageUsedBytes;
  private long pageBytes;
  private long keyBytes;
  // Per record: its page in the high half, and its offset in the low half.
  private long[] places = new long[256];
  private int count;

  SerializedBatch(
      ItemDecoder items,
      SortPages sharedPages,
      Comparator<Object> comparator,
      IntConsumer onRecords) {
    this.items = items;
    this.sharedPages = sharedPages;
    this.onRecords = onRecords;
    this.sorter = new KeySorter(comparator);
  }

  @Override
  public void add(FrameReader frame) {
    int bytes = frame.contentBytes();
    if (pageCount == 0 || bytes > pages[pageCount - 1].length - pageUsedBytes) {
      addPage(bytes);
    }
    byte[] page = pages[pageCount - 1];
    long pageBits = (long) (pageCount - 1) << Integer.SIZE;
    System.arraycopy(frame.content(), 0, page, pageUsedBytes, bytes);
    items.moveTo(page, pageUsedBytes);
    pageUsedBytes += bytes;

    int before = count;
    for (int start = items.offset(); start < pageUsedBytes; start = items.offset()) {
      if (count == places.length) {
        places = Arrays.copyOf(places, 2 * count);
      }
      places[count++] = pageBits | start;
      Object key = items.read();
      keyBytes += items.offset() - start;
      items.skip();
      sorter.add(key);
      if (sorter.comparesAll()) {
        keys.add(key, null);
      }
    }
    onRecords.accept(count - before);
  }

  /** A small sort takes small pages, which double until they are worth sharing. */
  private void addPage(int neededBytes) {
    boolean shared = pageBytes >= SortPages.PAGE_BYTES && neededBytes <= SortPages.PAGE_BYTES / 4;
    int ownBytes = (int) Math.max(neededBytes, Math.min(pageBytes, SortPages.PAGE_BYTES / 4));
    if (pageCount == pages.length) {
      pages = Arrays.copyOf(pages, 2 * pageCount);
    }
    pages[pageCount] = shared ? sharedPages.take() : new byte[ownBytes];
    pageBytes += pages[pageCount++].length;
    pageUsedBytes = 0;
  }

  @Override
  public int records() {
    return count;
  }

  @Override
  public long bytes() {
    long bytes = pageBytes + (long) places.length * Long.BYTES + sorter.bytes();
    if (sorter.comparesAll()) {
      return bytes + keys.estimateBytes();
    }
    // Keys whose prefixes tie are decoded together, and they might all tie.
    return sorter.comparesNone() ? bytes : bytes + keyBytes + (long) count * KEY_OVERHEAD_BYTES;
  }

  @Override
  public Iterator<Product2<Object, Object>> inMergeOrder() {
    return new Sorted(sorter.sort(sorter.comparesAll() ? keys::key : this::decodeKey));
  }

  private Object decodeKey(int record) {
    moveTo(places[record]);
    return items.read();
  }

  private void moveTo(long place) {
    items.moveTo(pages[(int) (place >>> Integer.SIZE)], (int) place);
  }

  private final class Sorted implements Iterator<Product2<Object, Object>> {
    private final int[] order;
    private final long[] upcoming = new long[PREFETCH_RECORDS];
    private int position;

    @SuppressWarnings("UnusedVariable") // Keeps the JIT from dropping the loads that prefetch.
    private int touched;

    Sorted(int[] order) {
      this.order = order;
    }

    @Override
    public boolean hasNext() {
      if (position < order.length) {
        return true;
      }
      while (pageCount > 0) {
        sharedPages.giveBack(pages[--pageCount]);
      }
      return false;
    }

    @Override
    public Product2<Object, Object> next() {
      int slot = position % PREFETCH_RECORDS;
      if (slot == 0) {
        prefetch();
      }
      moveTo(upcoming[slot]);
      int record = order[position++];
      if (sorter.comparesAll() && !items.atPlainItem()) {
        items.skip();
        return new Tuple2<>(keys.key(record), items.read());
      }
      return new Tuple2<>(items.read(), items.read());
    }

    /** Sorted records lie all over memory. Touching many in one loop overlaps the cache misses. */
    private void prefetch() {
      int records = Math.min(PREFETCH_RECORDS, order.length - position);
      for (int i = 0; i < records; i++) {
        upcoming[i] = places[order[position + i]];
      }
      int sum = 0;
      for (int i = 0; i < records; i++) {
        byte[] page = pages[(int) (upcoming[i] >>> Integer.SIZE)];
        int offset = (int) upcoming[i];
        int room = page.length - 1 - offset;
        sum += page[offset];
        sum += page[offset + Math.min(room, CACHE_LINE_BYTES)];
        sum += page[offset + Math.min(room, 2 * CACHE_LINE_BYTES)];
      }
      touched += sum;
    }
  }
}
