package io.rpmem.client.store;

import io.rpmem.client.read.StoreStats;

/** A store that says what it runs on, and how full it is. */
public interface MeteredStore extends ObjectStore {
  StoreStats stats();

  /** The medium, provider, paths and place, as one line of {@code name=value} pairs. */
  String describe();

  /**
   * One of devdax, fsdax, tmpfs and file, or a Hadoop file system's scheme. Servers may have
   * several, or none that is known yet.
   */
  String medium();

  String provider();

  /**
   * Whether a stored byte costs more than a copy in memory: the pool is on a disk, or is so full
   * that what follows may overflow to one. Compression goes by this.
   */
  default boolean bytesAreCostly() {
    StoreStats stats = stats();
    return medium().equals("file")
        || stats.overflowUsedBytes() > 0
        || stats.poolUsedBytes() > stats.poolCapacityBytes() / 2;
  }
}
