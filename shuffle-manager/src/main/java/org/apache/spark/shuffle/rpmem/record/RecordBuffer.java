package org.apache.spark.shuffle.rpmem.record;

import java.io.IOException;
import java.util.Arrays;
import org.apache.spark.shuffle.rpmem.frame.FrameWriter;
import org.apache.spark.unsafe.Platform;

/**
 * Native memory that holds the serialized records of the next run in arrival order, as pieces that
 * each belong to a partition. One thread at a time may call it.
 */
public final class RecordBuffer implements AutoCloseable {
  /** Leaves room below 2 GiB for the frames' headers. */
  private static final int MAX_BYTES = 2000 << 20;

  private static final int FIRST_BYTES = 256 << 10;
  private static final int FIRST_PIECES = 4096;
  private static final int INDEX_BYTES_PER_PIECE = 3 * Integer.BYTES;

  private long address = Platform.allocateMemory(FIRST_BYTES);
  private int capacityBytes = FIRST_BYTES;
  private int usedBytes;

  private int pieces;
  private int[] partitionOf = new int[FIRST_PIECES];
  // Piece i spans bounds[i] to bounds[i + 1].
  private int[] bounds = new int[FIRST_PIECES + 1];
  private int[] order = new int[0];

  /** Makes room for that many more bytes, and returns the address to write them at. */
  long reserve(long bytes) {
    if (bytes > capacityBytes - usedBytes) {
      grow(usedBytes + bytes);
    }
    return address + usedBytes;
  }

  /** Takes in the bytes that were written, up to the address {@code end}. */
  void advanceTo(long end) {
    usedBytes = (int) (end - address);
  }

  /** Gives the bytes since the last piece to a partition. */
  void endPiece(int partition) {
    if (pieces == partitionOf.length) {
      partitionOf = Arrays.copyOf(partitionOf, 2 * pieces);
      bounds = Arrays.copyOf(bounds, 2 * pieces + 1);
    }
    partitionOf[pieces++] = partition;
    bounds[pieces] = usedBytes;
  }

  private void grow(long neededBytes) {
    if (neededBytes > MAX_BYTES) {
      throw new IllegalArgumentException(
          "A shuffled record is too large: with the records before it, it needs "
              + neededBytes
              + " bytes, and the limit is 2000 MiB. Split it into smaller records.");
    }
    int bytes = (int) Math.min(MAX_BYTES, Math.max(neededBytes, 2L * capacityBytes));
    address = Platform.reallocateMemory(address, usedBytes, bytes);
    capacityBytes = bytes;
  }

  /** The memory that the contents take, with their index. */
  public long footprintBytes() {
    return usedBytes + (long) pieces * INDEX_BYTES_PER_PIECE;
  }

  public int capacityBytes() {
    return capacityBytes;
  }

  /**
   * Writes the contents as one run, grouped by a stable counting sort, and empties the buffer.
   *
   * @param partitionBytes one entry per partition, to which each segment's stored size is added
   * @return the run's stored size
   */
  public long drainTo(FrameWriter frames, long[] partitionBytes) throws IOException {
    if (pieces == 0) {
      return 0;
    }
    int[] ends = new int[partitionBytes.length];
    frames.beginRun(usedBytes, groupByPartition(ends));
    long runBytes = 0;
    int start = 0;
    for (int partition = 0; partition < ends.length; partition++) {
      if (ends[partition] > start) {
        frames.beginSegment(partition);
        append(frames, start, ends[partition]);
        start = ends[partition];
        long segmentBytes = frames.endSegment();
        partitionBytes[partition] += segmentBytes;
        runBytes += segmentBytes;
      }
    }
    frames.endRun();
    clear();
    return runBytes;
  }

  private void append(FrameWriter frames, int from, int to) throws IOException {
    for (int i = from; i < to; i++) {
      int piece = order[i];
      frames.append(address + bounds[piece], bounds[piece + 1] - bounds[piece]);
    }
  }

  /** Fills {@code order}, sets where each partition ends in it, and counts those not empty. */
  private int groupByPartition(int[] ends) {
    for (int piece = 0; piece < pieces; piece++) {
      ends[partitionOf[piece]]++;
    }
    int segments = 0;
    int start = 0;
    for (int partition = 0; partition < ends.length; partition++) {
      int count = ends[partition];
      segments += count > 0 ? 1 : 0;
      ends[partition] = start;
      start += count;
    }
    if (order.length < pieces) {
      order = new int[partitionOf.length];
    }
    for (int piece = 0; piece < pieces; piece++) {
      order[ends[partitionOf[piece]]++] = piece;
    }
    return segments;
  }

  public void clear() {
    usedBytes = 0;
    pieces = 0;
  }

  @Override
  public void close() {
    Platform.freeMemory(address);
    address = 0;
    capacityBytes = 0;
    clear();
  }
}
