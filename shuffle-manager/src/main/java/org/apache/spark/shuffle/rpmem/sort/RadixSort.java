package org.apache.spark.shuffle.rpmem.sort;

/**
 * A stable radix sort of unsigned 64-bit prefixes, most significant digit first. Each level takes
 * its digit from the bits that differ within the range at hand, so bits that all keys share cost no
 * pass.
 */
final class RadixSort {
  /** Per record: the order, and scratch space for it and the prefixes. */
  static final int BYTES_PER_RECORD = 2 * Integer.BYTES + Long.BYTES;

  private static final int MAX_DIGIT_BITS = 10;
  private static final int MAX_INSERTION_RECORDS = 24;

  private final long[] prefixes;
  private final int[] order;
  private final long[] prefixScratch;
  private final int[] orderScratch;

  private RadixSort(long[] prefixes, int count) {
    this.prefixes = prefixes;
    this.order = identity(count);
    this.prefixScratch = new long[count];
    this.orderScratch = new int[count];
  }

  /** Sorts the first {@code count} prefixes in place, and returns where each came from. */
  static int[] sort(long[] prefixes, int count) {
    var sort = new RadixSort(prefixes, count);
    sort.sortRange(0, count);
    return sort.order;
  }

  static int[] identity(int count) {
    int[] order = new int[count];
    for (int i = 0; i < count; i++) {
      order[i] = i;
    }
    return order;
  }

  private void sortRange(int from, int to) {
    if (to - from <= MAX_INSERTION_RECORDS) {
      insertionSort(from, to);
      return;
    }
    long differing = 0;
    for (int i = from; i < to; i++) {
      differing |= prefixes[i] ^ prefixes[from];
    }
    if (differing == 0) {
      return;
    }
    int bits = Math.min(MAX_DIGIT_BITS, Integer.SIZE - Integer.numberOfLeadingZeros(to - from));
    int shift = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(differing) - bits);
    int start = from;
    for (int end : distribute(from, to, shift, (1 << bits) - 1)) {
      if (end - start > 1) {
        sortRange(start, end);
      }
      start = end;
    }
  }

  /** Groups the range by one digit, and returns where each digit's records end. */
  private int[] distribute(int from, int to, int shift, int mask) {
    int[] next = new int[mask + 1];
    for (int i = from; i < to; i++) {
      next[(int) (prefixes[i] >>> shift) & mask]++;
    }
    int start = from;
    for (int digit = 0; digit <= mask; digit++) {
      int count = next[digit];
      next[digit] = start;
      start += count;
    }
    for (int i = from; i < to; i++) {
      int place = next[(int) (prefixes[i] >>> shift) & mask]++;
      prefixScratch[place] = prefixes[i];
      orderScratch[place] = order[i];
    }
    System.arraycopy(prefixScratch, from, prefixes, from, to - from);
    System.arraycopy(orderScratch, from, order, from, to - from);
    return next;
  }

  private void insertionSort(int from, int to) {
    for (int i = from + 1; i < to; i++) {
      long prefix = prefixes[i];
      int record = order[i];
      int place = i;
      for (; place > from && Long.compareUnsigned(prefixes[place - 1], prefix) > 0; place--) {
        prefixes[place] = prefixes[place - 1];
        order[place] = order[place - 1];
      }
      prefixes[place] = prefix;
      order[place] = record;
    }
  }
}
