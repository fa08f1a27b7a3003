package io.rpmem.format;

import java.util.Optional;

/** What a stored object is, which decides how it is kept. The codes are stored and sent. */
public enum Kind {
  MAP_OUTPUT(1, Retention.LEASED, "map %2$d of shuffle %1$d"),
  SPILL(2, Retention.TEMPORARY, "spill %2$d of task %1$d"),
  /** One version of a key of the Java client. */
  VALUE(3, Retention.KEPT, "value %2$d"),
  ALLOCATION(4, Retention.PINNED, "allocation %2$d"),
  /** A write to an allocation, until it has been applied. */
  PATCH(5, Retention.PINNED, "write %2$d to an allocation"),
  PAGE_CHECKSUMS(6, Retention.PINNED, "the checksums of allocation %2$d"),
  /** What a server has sorted for one reducer. */
  SORT_OUTPUT(7, Retention.TEMPORARY, "the output of sort %2$d"),
  /** A copy of what its owner can read or compute again. */
  CACHED(8, Retention.EVICTABLE, "cached object %2$d of group %1$d"),
  /** A partition of a persisted RDD whose storage level has a disk. */
  PARTITION(9, Retention.LEASED, "cached partition %2$d of group %1$d"),
  MEMORY_PARTITION(10, Retention.EVICTABLE, "cached partition %2$d of group %1$d"),
  FILE_BLOCK(11, Retention.KEPT, "block %2$d of file %1$x");

  private enum Retention {
    /** Of no use once the task that wrote it has ended. */
    TEMPORARY,
    /** Its owner can compute it again. */
    LEASED,
    /** Leased too, and only for as long as nothing else needs its room. */
    EVICTABLE,
    /** There may be no other source of it. */
    KEPT,
    /** Kept too, and changed in place, so it stays on its one server. */
    PINNED
  }

  private static final Kind[] ALL = values();

  private final byte code;
  private final Retention retention;
  private final String description;

  Kind(int code, Retention retention, String description) {
    this.code = (byte) code;
    this.retention = retention;
    this.description = description;
  }

  /** Empty for a code that this release does not know. */
  public static Optional<Kind> of(byte code) {
    for (Kind kind : ALL) {
      if (kind.code == code) {
        return Optional.of(kind);
      }
    }
    return Optional.empty();
  }

  public byte code() {
    return code;
  }

  /**
   * Whether it has one copy, which never moves, and goes with its writer's connection. A server has
   * to find every other kind again after a restart.
   */
  public boolean isTemporary() {
    return retention == Retention.TEMPORARY;
  }

  /** Whether its loss costs only time. */
  public boolean isRecomputable() {
    return retention != Retention.KEPT && retention != Retention.PINNED;
  }

  /** Whether all objects of the kind are in group 0. */
  public boolean hasOneGroup() {
    return !isRecomputable() && this != FILE_BLOCK;
  }

  /** Whether a store drops it to make room. It never overflows, and is never repaired. */
  public boolean isEvictable() {
    return retention == Retention.EVICTABLE;
  }

  /** Whether a store counts it under its label, which names a table or an RDD. */
  public boolean isCached() {
    return this == CACHED || this == PARTITION || this == MEMORY_PARTITION;
  }

  /** Whether it is never copied to another server, as its bytes may change. */
  public boolean staysOnItsServer() {
    return retention == Retention.PINNED;
  }

  /** Names an object of a kind that has only one group. */
  public ObjectId object(long number) {
    return new ObjectId(this, 0, number);
  }

  public GroupId group(long group) {
    return new GroupId(this, group);
  }

  String describe(long group, long number) {
    return description.formatted(group, number);
  }
}
