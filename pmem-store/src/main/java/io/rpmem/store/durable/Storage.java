package io.rpmem.store.durable;

import io.rpmem.store.pool.PoolBlock;
import io.rpmem.store.pool.ServerPool;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.RegionServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A server's pool and disks, shared out among its applications' spaces. Thread-safe. */
public final class Storage {
  private static final Logger LOG = LoggerFactory.getLogger(Storage.class);

  final Disks disks;
  final Records records;
  final MapCount maps = new MapCount();
  private final ServerPool pool;
  private final Fabric fabric;
  private final boolean isolates;
  private final Set<Space> spaces = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean warned = new AtomicBoolean();

  private Storage(ServerPool pool, Disks disks, Fabric fabric, boolean isolates) {
    this.pool = pool;
    this.disks = disks;
    this.records = new Records(pool, disks);
    this.fabric = fabric;
    this.isolates = isolates;
  }

  /**
   * Finds the spaces that were there when the server last stopped, however it did.
   *
   * @param isolates whether applications must be kept from each other's bytes at some cost in speed
   */
  public static Storage open(
      ServerPool pool, List<Path> overflowDirs, Fabric fabric, boolean isolates)
      throws IOException {
    Storage storage = new Storage(pool, new Disks(overflowDirs, pool), fabric, isolates);
    try {
      new Recovery(storage).run();
      return storage;
    } catch (IOException e) {
      storage.close();
      throw e;
    }
  }

  public ServerPool pool() {
    return pool;
  }

  /** Whether peers read the slabs themselves, rather than staged copies. */
  public boolean isRegistered() {
    return !fabric.pinsMemory() || pool.medium().isPinnable();
  }

  public List<Space> spaces() {
    return List.copyOf(spaces);
  }

  public Space newSpace(ApplicationRecord application) throws IOException {
    return newSpace(application, null);
  }

  /** What maps take of the pool. The free space in slabs is not counted. */
  public long usedBytes() {
    return spaces.stream().mapToLong(space -> space.heap().usedBytes()).sum();
  }

  public long overflowUsedBytes() {
    return disks.usedBytes.get();
  }

  public long overflowWrittenBytes() {
    return disks.writtenBytes.get();
  }

  /** The part of that which came from applications that had no quota. */
  public long overflowWrittenWithNoQuotaBytes() {
    return disks.writtenWithNoQuotaBytes.get();
  }

  /** Stops peers' reads. What is stored stays. */
  public void close() {
    spaces.forEach(space -> space.regions().close());
    disks.close();
  }

  Space newSpace(ApplicationRecord application, Records.Handle record) throws IOException {
    Space space = new Space(this, application, record, RegionServer.open(fabric), isRegistered());
    spaces.add(space);
    return space;
  }

  void forget(Space space) {
    spaces.remove(space);
  }

  boolean isolates() {
    return isolates;
  }

  /** Returns a slab for a heap, taking the others' empty ones if need be, or null. */
  PoolBlock newSlab(Heap needy) throws IOException {
    PoolBlock slab = pool.newSlab();
    for (Iterator<Space> others = spaces.iterator(); slab == null && others.hasNext(); ) {
      Heap other = others.next().heap();
      if (other != needy && other.shrink()) {
        slab = pool.newSlab();
      }
    }
    return slab;
  }

  void noteFull(String reason) {
    if (!warned.getAndSet(true)) {
      LOG.warn("The pool is full, so shuffle data overflows to disk: {}", reason);
    }
  }
}
