package io.rpmem.store.protocol;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Names the maps that make up allocations. They stay on their server. An allocation is a map whose
 * one segment may change. A patch is a map with no runs, whose bytes the server copies into an
 * allocation when it commits. Their labels:
 *
 * <pre>
 * allocation: | bytes: i64 |
 * patch:      | allocation's map id: i64 | offset: i64 |
 * </pre>
 */
public final class MemoryNames {
  public static final int ALLOCATIONS = -2;
  public static final int PATCHES = -3;
  public static final long MAX_ALLOCATION_BYTES = 1L << 30;

  private MemoryNames() {}

  public static boolean isOne(MapName map) {
    return map.shuffleId() == ALLOCATIONS || map.shuffleId() == PATCHES;
  }

  public static MapName allocation(long id, long bytes) {
    return new MapName(ALLOCATIONS, id, 1, new Fields().put(bytes).toBytes());
  }

  public static MapName patch(long id, long allocationId, long offset) {
    return new MapName(PATCHES, id, 1, new Fields().put(allocationId).put(offset).toBytes());
  }

  public static long bytes(MapName allocation) {
    return label(allocation).getLong(0);
  }

  public static long allocationId(MapName patch) {
    return label(patch).getLong(0);
  }

  public static long offset(MapName patch) {
    return label(patch).getLong(Long.BYTES);
  }

  static void check(MapName map) throws IOException {
    int longs = map.shuffleId() == PATCHES ? 2 : 1;
    Wire.require(map.label().length == longs * Long.BYTES, "an allocation's label is wrong");
  }

  private static ByteBuffer label(MapName map) {
    return ByteBuffer.wrap(map.label()).order(ByteOrder.LITTLE_ENDIAN);
  }
}
