package org.apache.spark.shuffle.rpmem.record;

import java.util.Arrays;

/**
 * Holds a run's records as objects, then serializes them one partition at a time. For shuffles too
 * wide to keep a stream open per partition. Stock Spark holds the objects in the same cases.
 */
final class HoldingEncoder implements RecordEncoder {
  private static final int FIRST_RECORDS = 64;

  private final StreamEncoder streams;
  private HeldRecords held = new HeldRecords();
  // Per record: its partition in the high half, and its place in arrival order in the low half.
  private long[] places = new long[FIRST_RECORDS];

  HoldingEncoder(StreamEncoder streams) {
    this.streams = streams;
  }

  @Override
  public void write(int partition, Object key, Object value) {
    int index = held.add(key, value);
    if (index == places.length) {
      places = Arrays.copyOf(places, 2 * index);
    }
    places[index] = (long) partition << Integer.SIZE | index;
  }

  @Override
  public long heldBytes() {
    return held.estimateBytes() + (long) held.size() * Long.BYTES;
  }

  @Override
  public void endRun() {
    int count = held.size();
    Arrays.sort(places, 0, count);
    for (int i = 0; i < count; i++) {
      int partition = partitionAt(i);
      streams.write(partition, held.key((int) places[i]), held.value((int) places[i]));
      if (i + 1 == count || partitionAt(i + 1) != partition) {
        streams.endSegment(partition);
      }
    }
    held = new HeldRecords();
  }

  private int partitionAt(int i) {
    return (int) (places[i] >>> Integer.SIZE);
  }

  @Override
  public void close() {
    streams.close();
  }
}
