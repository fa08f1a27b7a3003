package io.rpmem.store.maps;

import io.rpmem.store.format.Varint;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Says where each partition's segment lies in a run. It follows the run's bytes. Numbers are
 * little-endian, and the version is that of the pool's layout.
 *
 * <pre>
 * | segments | group 0 | group 1 | ... | entry 0 | entry 1 | ... | closing entry |
 *
 * group: up to 16 non-empty segments, each | partitions skipped: varint | bytes: varint |
 * entry: | group's first partition: u32 | its offset in segments: u32 | its offset in groups: u32 |
 * </pre>
 */
final class RunIndex {
  static final long MAX_RUN_BYTES = 1L << 31;

  private static final int GROUP_SEGMENTS = 16;
  private static final int MAX_SEGMENT_RECORD_BYTES = 2 * Varint.MAX_BYTES;
  private static final int PARTITION = 0;
  private static final int SEGMENT_OFFSET = 4;
  private static final int GROUP_OFFSET = 8;
  private static final int ENTRY_BYTES = 12;
  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  /** Even data needs one or two guesses. After that, halving bounds the search. */
  private static final int GUESSES = 3;

  private RunIndex() {}

  /** Where a run and its index lie among a map's bytes. */
  record Run(
      long start,
      long segmentBytes,
      int groupBytes,
      int groups,
      int firstPartition,
      int endPartition) {}

  interface Bytes {
    void read(long position, byte[] target, int offset, int length) throws IOException;
  }

  /** A generous guess at the size of a run's index. */
  static long likelyBytes(long runBytes, int partitions) {
    return 4 * Math.min(partitions, runBytes / 8) + 4 * ENTRY_BYTES;
  }

  /** Readers copy by address, so a damaged index must not lead them outside the run. */
  static void requireWithin(Run run, long from, long to) throws IOException {
    if (to < from || to > run.segmentBytes()) {
      throw new IOException("The index of a run is damaged");
    }
  }

  /** Builds one run's index at a time. One thread. */
  static final class Writer {
    private byte[] groups = new byte[256];
    private byte[] entries = new byte[8 * ENTRY_BYTES];
    private int groupBytes;
    private int entryBytes;
    private int segments;
    private long segmentBytes;
    private int nextPartition;

    void reset() {
      groupBytes = 0;
      entryBytes = 0;
      segments = 0;
      segmentBytes = 0;
    }

    boolean isEmpty() {
      return segments == 0;
    }

    /** Adds a non-empty segment, of a later partition than the last. */
    void add(int partition, long bytes) {
      if (segments++ % GROUP_SEGMENTS == 0) {
        nextPartition = partition;
        addEntry();
      }
      if (groups.length - groupBytes < MAX_SEGMENT_RECORD_BYTES) {
        groups = Arrays.copyOf(groups, 2 * groups.length);
      }
      groupBytes = Varint.write(groups, groupBytes, partition - nextPartition);
      groupBytes = Varint.write(groups, groupBytes, (int) bytes);
      nextPartition = partition + 1;
      segmentBytes += bytes;
    }

    /** Closes the index of the run at {@code start}. */
    Run finish(long start) {
      int count = entryBytes / ENTRY_BYTES;
      addEntry();
      return new Run(
          start, segmentBytes, groupBytes, count, getInt(entries, PARTITION), nextPartition);
    }

    /** The finished index. */
    byte[] toBytes() {
      byte[] index = Arrays.copyOf(groups, groupBytes + entryBytes);
      System.arraycopy(entries, 0, index, groupBytes, entryBytes);
      return index;
    }

    private void addEntry() {
      if (entryBytes == entries.length) {
        entries = Arrays.copyOf(entries, 2 * entries.length);
      }
      putInt(entries, entryBytes + PARTITION, nextPartition);
      putInt(entries, entryBytes + SEGMENT_OFFSET, (int) segmentBytes);
      putInt(entries, entryBytes + GROUP_OFFSET, groupBytes);
      entryBytes += ENTRY_BYTES;
    }
  }

  /** Walks forward through one run's index at a time, without allocating. One thread. */
  static final class Cursor {
    private final byte[] entries = new byte[2 * ENTRY_BYTES];
    private final byte[] group = new byte[GROUP_SEGMENTS * MAX_SEGMENT_RECORD_BYTES];
    private int groupBytes;
    private int groupEndPartition;
    private int at;
    private int nextPartition;
    private long offset;

    /** Call before the first question about a run. */
    void reset() {
      groupEndPartition = 0;
    }

    /** The bytes of the run's segments before a partition, which is no earlier than the last. */
    long bytesBefore(Bytes map, Run run, int partition) throws IOException {
      if (partition <= run.firstPartition()) {
        return 0;
      }
      if (partition >= run.endPartition()) {
        return run.segmentBytes();
      }
      if (partition >= groupEndPartition) {
        loadGroup(map, run, partition);
      }
      while (at < groupBytes) {
        int mark = at;
        int found = nextPartition + getVarint();
        if (found >= partition) {
          at = mark;
          break;
        }
        offset += Integer.toUnsignedLong(getVarint());
        nextPartition = found + 1;
      }
      return offset;
    }

    private void loadGroup(Bytes map, Run run, int partition) throws IOException {
      long groupsStart = run.start() + run.segmentBytes();
      long entriesStart = groupsStart + run.groupBytes();
      int low = 0;
      int high = run.groups();
      int lowPartition = run.firstPartition();
      int highPartition = run.endPartition();
      for (int probes = 0; low < high; probes++) {
        long span = (long) high - low;
        long step =
            probes < GUESSES
                ? span * (partition - lowPartition) / (highPartition - lowPartition)
                : span / 2;
        int probe = low + (int) step;
        map.read(entriesStart + (long) probe * ENTRY_BYTES, entries, 0, entries.length);
        nextPartition = getInt(entries, PARTITION);
        groupEndPartition = getInt(entries, ENTRY_BYTES + PARTITION);
        if (partition < nextPartition) {
          high = probe;
          highPartition = nextPartition;
        } else if (partition >= groupEndPartition) {
          low = probe + 1;
          lowPartition = groupEndPartition;
        } else {
          int groupOffset = getInt(entries, GROUP_OFFSET);
          groupBytes = getInt(entries, ENTRY_BYTES + GROUP_OFFSET) - groupOffset;
          map.read(groupsStart + groupOffset, group, 0, groupBytes);
          offset = Integer.toUnsignedLong(getInt(entries, SEGMENT_OFFSET));
          at = 0;
          return;
        }
      }
      throw new IOException("The index of a run is damaged");
    }

    private int getVarint() {
      int value = Varint.read(group, at);
      at += Varint.sizeOf(value);
      return value;
    }
  }

  private static void putInt(byte[] bytes, int at, int value) {
    INTS.set(bytes, at, value);
  }

  private static int getInt(byte[] bytes, int at) {
    return (int) INTS.get(bytes, at);
  }
}
