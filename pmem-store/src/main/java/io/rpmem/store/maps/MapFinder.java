package io.rpmem.store.maps;

/** Where a locate finds committed maps. */
public interface MapFinder {
  /** Returns a map that stays until it is unpinned, or null. */
  StoredMap pin(int shuffleId, long mapId);

  /** Whether reading or unpinning a map may have to wait for a disk. */
  boolean mayBlock();
}
