package io.rpmem.store.slab;

import io.rpmem.jni.RawMemory;
import io.rpmem.store.pool.Pool;
import io.rpmem.store.pool.PoolBlock;
import io.rpmem.store.pool.ServerPool;
import io.rpmem.store.quota.Quota;
import io.rpmem.transport.RegionServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * One tenant's slabs, and the free space in them. Only the objects' records say which ranges are
 * used, so what a crash interrupts is free again by itself. Thread-safe.
 *
 * <p>Empty slabs are kept until another tenant needs them, which saves zeroing and registering them
 * for each shuffle. A quota bounds both the bytes in use and, to within one slab, the slabs held,
 * so holes in them cost no other tenant anything.
 */
public final class SlabAllocator {
  /** Smaller holes are filled only when the pool has no slab left. */
  private static final long GOOD_BLOCK_BYTES = 64 << 10;

  private static final long LEAST_BLOCK_BYTES = 4 << 10;
  private static final long ROOM_BYTES = 1 << 20;

  /** Where slabs come from. */
  public interface Source {
    /**
     * Like {@link Pool#newSlab}, and it may take slabs from any allocator but the one that asks.
     */
    PoolBlock newSlab(SlabAllocator needy, long keptBytes) throws IOException;

    /** What the allocator's slabs may hold. */
    long quotaBytes();

    /** Is told why a slab could not be made ready. */
    void failed(IOException cause);
  }

  private final Pool pool;
  private final Source source;
  private final Quota quota;
  private final RegionServer regions;
  private final boolean isolates;
  private final NavigableMap<Long, Slab> slabs = new TreeMap<>();
  private final FreeSpace free = new FreeSpace();
  private final Object growing = new Object();
  private long slabBytes;

  /**
   * @param regions what each slab is registered with, or null
   * @param isolates whether other tenants must be kept from the slabs at some cost in speed
   */
  public SlabAllocator(
      Pool pool, Source source, Quota quota, RegionServer regions, boolean isolates) {
    this.pool = pool;
    this.source = source;
    this.quota = quota;
    this.regions = regions;
    this.isolates = isolates;
  }

  public synchronized long usedBytes() {
    return slabBytes - free.bytes();
  }

  public synchronized long slabBytes() {
    return slabBytes;
  }

  /** What the quota leaves of the pool. */
  public synchronized long allowedBytes() {
    return Math.max(0, source.quotaBytes() - usedBytes());
  }

  /** Whether the quota, rather than the pool's size, is what would make a write overflow. */
  public synchronized boolean isAtQuota() {
    return allowedBytes() < LEAST_BLOCK_BYTES || slabBytes >= source.quotaBytes();
  }

  /** Throws if the quotas leave next to nothing, so that a writer can try another server. */
  public void requireSpace() throws IOException {
    if (quota.diskRoomBytes() < GOOD_BLOCK_BYTES && allowedBytes() < GOOD_BLOCK_BYTES) {
      quota.requireDiskRoom(GOOD_BLOCK_BYTES);
    }
  }

  /** Whether a new object would start in the pool. */
  public boolean hasRoom() throws IOException {
    synchronized (this) {
      if (allowedBytes() < ROOM_BYTES) {
        return false;
      } else if (free.bytes() >= ROOM_BYTES) {
        return true;
      }
    }
    return grow();
  }

  /** Returns a block of at most {@code wantedBytes}, or null if the pool or the quota is full. */
  public SlabBlock take(long wantedBytes) throws IOException {
    do {
      SlabBlock block = take(wantedBytes, GOOD_BLOCK_BYTES);
      if (block != null) {
        return block;
      }
    } while (grow());
    return take(wantedBytes, LEAST_BLOCK_BYTES);
  }

  /** Returns blocks of exactly that size in all, or none if the pool or the quota is too full. */
  public List<SlabBlock> takeAll(long bytes) throws IOException {
    List<SlabBlock> blocks = new ArrayList<>();
    long left = bytes;
    try {
      for (SlabBlock block; left > 0 && (block = take(left)) != null; left -= block.bytes()) {
        blocks.add(block);
      }
      return left == 0 ? blocks : List.of();
    } finally {
      if (left > 0) {
        blocks.forEach(SlabBlock::free);
      }
    }
  }

  private synchronized SlabBlock take(long wantedBytes, long leastBytes) {
    long allowed = allowedBytes();
    if (allowed < Math.min(wantedBytes, LEAST_BLOCK_BYTES)) {
      return null;
    }
    FreeSpace.Range range = free.take(Math.min(wantedBytes, allowed), leastBytes);
    if (range == null) {
      return null;
    }
    Slab slab = slabs.floorEntry(range.start()).getValue();
    return new SlabBlock(this, slab, slab.offset() + range.start() - slab.address(), range.bytes());
  }

  synchronized void free(SlabBlock block) {
    free.add(block.address(), block.bytes());
  }

  /** Takes over a slab, with its contents. */
  public Slab adopt(PoolBlock object) throws IOException {
    Slab bare = new Slab(object, object.region());
    return add(
        regions != null ? new Slab(object, regions.register(bare.address(), bare.bytes())) : bare);
  }

  /** Returns a block that a record names, or null if that range is not free. */
  public synchronized SlabBlock claim(Slab slab, long offset, long bytes) {
    SlabBlock block = new SlabBlock(this, slab, offset, bytes);
    return free.claim(block.address(), bytes) ? block : null;
  }

  /** Gives the empty slabs back to the pool. False if there were none. */
  public boolean shrink() {
    return shrinkTo(0);
  }

  /** The same, but it keeps that many slabs. */
  public boolean shrinkTo(int keptSlabs) {
    List<Slab> empty = new ArrayList<>();
    synchronized (this) {
      // Every slab is larger than that.
      for (FreeSpace.Range range : free.rangesOfAtLeast(ROOM_BYTES)) {
        Slab slab = slabs.get(range.start());
        if (slab != null && slabs.size() > keptSlabs && free.claim(slab.address(), slab.bytes())) {
          empty.add(slabs.remove(slab.address()));
          slabBytes -= slab.bytes();
        }
      }
    }
    if (regions != null && !empty.isEmpty()) {
      empty.forEach(slab -> slab.region().close());
      if (isolates) {
        regions.fence();
      }
    }
    empty.forEach(slab -> slab.object().free());
    return !empty.isEmpty();
  }

  private boolean grow() throws IOException {
    if (pool instanceof ServerPool && !quota.limits().hasQuota()) {
      // Writers zero their slabs side by side.
      return addSlab();
    }
    long before = slabBytes();
    // One at a time, or each writer would add a slab of its own beyond the quota, or find a small
    // pool full while another adds its only slab.
    synchronized (growing) {
      return slabBytes() > before || (!isAtQuota() && addSlab());
    }
  }

  private boolean addSlab() throws IOException {
    long keptBytes = quota.limits().hasQuota() ? 0 : Quota.leftForOthers(slabBytes());
    PoolBlock object = source.newSlab(this, keptBytes);
    if (object == null) {
      return false;
    }
    try {
      if (pool instanceof ServerPool) {
        // It may have been another tenant's.
        RawMemory.zero(object.address(), object.bytes());
      }
      if (isolates) {
        // A power loss must not bring the last owner's bytes back.
        pool.persist(object, object.bytes());
      }
      adopt(object);
      return true;
    } catch (IOException e) {
      object.free();
      source.failed(e);
      return false;
    }
  }

  private synchronized Slab add(Slab slab) {
    slabs.put(slab.address(), slab);
    slabBytes += slab.bytes();
    free.add(slab.address(), slab.bytes());
    return slab;
  }
}
