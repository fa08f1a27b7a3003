package io.rpmem.store.durable;

import io.rpmem.store.lifetime.RefCount;
import io.rpmem.store.maps.MapFinder;
import io.rpmem.store.maps.StoredMap;
import io.rpmem.store.media.Medium;
import io.rpmem.store.pool.Block;
import io.rpmem.store.pool.MemoryBlock;
import io.rpmem.store.protocol.MapName;
import io.rpmem.transport.RegionServer;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/**
 * All that one application has on a server: its maps, its slabs and the fabric listener that
 * reaches those slabs and no others. Thread-safe.
 */
public final class Space implements MapFinder {
  private final Storage storage;
  private final RegionServer regions;
  private final Heap heap;
  private final Keys keys;
  private final Allocations allocations;
  private final Map<Integer, Map<Long, DurableMap>> shuffles = new ConcurrentHashMap<>();
  private final AtomicLong changes = new AtomicLong();

  /** Counts the space itself until it ends, each writer, and each map until its blocks are free. */
  private final RefCount users;

  private final CompletableFuture<Void> emptied = new CompletableFuture<>();
  private volatile ApplicationRecord application;
  private volatile IntConsumer onRemoval = shuffleId -> {};

  // Guarded by this.
  /** Whether each open writer's commit is still wanted: a killed task may outlive its shuffle. */
  private final Map<DurableWriter, Boolean> writers = new HashMap<>();

  private boolean ended;

  private final Object recordLock = new Object();
  private Records.Handle record;

  Space(
      Storage storage,
      ApplicationRecord application,
      Records.Handle record,
      RegionServer regions,
      boolean registers) {
    this.storage = storage;
    this.application = application;
    this.record = record;
    this.regions = regions;
    this.heap = new Heap(storage, regions, registers);
    this.keys = new Keys(this, storage.records);
    this.allocations = new Allocations(this, storage.pool());
    this.users = new RefCount(() -> emptied.complete(null));
  }

  public ApplicationRecord application() {
    return application;
  }

  /** Takes a later client's word for the name, the servers and the lease. */
  public void update(ApplicationRecord newer) throws IOException {
    synchronized (recordLock) {
      if (record != null && !newer.equals(application)) {
        Records.Handle older = record;
        record = storage.records.put(newer.encode());
        older.erase();
      }
      application = newer;
    }
  }

  public RegionServer regions() {
    return regions;
  }

  public Heap heap() {
    return heap;
  }

  public Keys keys() {
    return keys;
  }

  public Allocations allocations() {
    return allocations;
  }

  /** Whether there is nothing that a lease should keep. */
  public boolean isEmpty() {
    return mapCount() == 0 && keys.ledger().id() == 0;
  }

  /** Rises whenever a map is added. */
  public long changes() {
    return changes.get();
  }

  public Stream<DurableMap> maps() {
    return shuffles.values().stream().flatMap(maps -> maps.values().stream());
  }

  public long mapCount() {
    return shuffles.values().stream().mapToLong(Map::size).sum();
  }

  public long[] mapIds(int shuffleId) {
    return shuffles.getOrDefault(shuffleId, Map.of()).keySet().stream()
        .mapToLong(Long::longValue)
        .toArray();
  }

  /** The listener is told the shuffle of each map that has just been taken off the list. */
  public void onRemoval(IntConsumer listener) {
    onRemoval = listener;
  }

  public synchronized int writerCount() {
    return writers.size();
  }

  /** Null if there is no such map. */
  public DurableMap find(int shuffleId, long mapId) {
    Map<Long, DurableMap> maps = shuffles.get(shuffleId);
    return maps == null ? null : maps.get(mapId);
  }

  @Override
  public StoredMap pin(int shuffleId, long mapId) {
    DurableMap map = find(shuffleId, mapId);
    return map == null ? null : map.pin();
  }

  @Override
  public boolean mayBlock() {
    return heap.overflowBytes() > 0 || storage.pool().medium() == Medium.FILE;
  }

  public synchronized DurableWriter openMap(MapName name) throws IOException {
    if (ended) {
      throw new IOException("The application has ended");
    }
    // The Java client's writes have labels. It needs them also to delete, which makes room.
    if (name.label().length == 0) {
      storage.maps.requireRoom();
    }
    users.tryRetain();
    DurableWriter writer = new DurableWriter(storage, this, name);
    writers.put(writer, true);
    return writer;
  }

  /**
   * Returns a block of at most that size which is not durable, or null if there is no room. The
   * application's slabs stay until it is freed.
   */
  public MemoryBlock scratch(long wantedBytes) throws IOException {
    if (!users.tryRetain()) {
      return null;
    }
    SlabBlock block = null;
    try {
      block = heap.take(wantedBytes);
      return block == null ? null : new ScratchBlock(block, users::release);
    } finally {
      if (block == null) {
        users.release();
      }
    }
  }

  public void freeMap(int shuffleId, long mapId) {
    DurableMap map = find(shuffleId, mapId);
    free(map == null ? List.of() : List.of(map));
  }

  /** Frees the shuffle's maps that were begun by that time, and drops those still being written. */
  public void freeShuffle(int shuffleId, long byMillis) {
    synchronized (this) {
      writers.replaceAll(
          (writer, wanted) ->
              wanted && (writer.name.shuffleId() != shuffleId || writer.begunAtMillis > byMillis));
    }
    free(
        shuffles.getOrDefault(shuffleId, Map.of()).values().stream()
            .filter(map -> map.begunAtMillis() <= byMillis)
            .toList());
  }

  /** Frees every map. The future completes when no reader or writer uses a block. Call once. */
  public CompletableFuture<Void> end() {
    synchronized (this) {
      ended = true;
      writers.replaceAll((writer, wanted) -> false);
    }
    keys.end();
    free(maps().toList());
    users.release();
    return emptied;
  }

  /** Gives the slabs back to the pool. Call once, when the space has ended and emptied. */
  public void remove() {
    regions.close();
    heap.shrink();
    synchronized (recordLock) {
      if (record != null) {
        record.erase();
        record = null;
      }
    }
    storage.forget(this);
  }

  synchronized List<MapName> openMaps() {
    return writers.keySet().stream().map(writer -> writer.name).toList();
  }

  void storeApplication() throws IOException {
    synchronized (recordLock) {
      if (record == null) {
        record = storage.records.put(application.encode());
      }
    }
  }

  DurableMap newMap(MapRecord fields, Records.Handle handle, List<Block> blocks)
      throws IOException {
    DurableMap map =
        new DurableMap(
            fields,
            handle,
            blocks,
            () -> {
              storage.maps.add(-1);
              users.release();
            });
    storage.maps.add(1);
    users.tryRetain();
    return map;
  }

  /** {@code writer} is null for a map that was found at start-up. */
  void commit(DurableWriter writer, DurableMap map) {
    List<DurableMap> superseded = null;
    synchronized (this) {
      MapName name = map.name();
      if (writers.getOrDefault(writer, true)
          && find(name.shuffleId(), name.mapId()) == null
          && keys.admits(name)) {
        shuffles
            .computeIfAbsent(name.shuffleId(), id -> new ConcurrentHashMap<>())
            .put(name.mapId(), map);
        changes.incrementAndGet();
        superseded = keys.add(name);
      }
    }
    if (superseded == null) {
      map.free();
    } else {
      free(superseded);
    }
  }

  void forget(DurableWriter writer) {
    synchronized (this) {
      writers.remove(writer);
    }
    users.release();
  }

  private void free(List<DurableMap> maps) {
    for (DurableMap map : maps) {
      if (unlist(map)) {
        onRemoval.accept(map.name().shuffleId());
        map.free();
      }
    }
  }

  private synchronized boolean unlist(DurableMap map) {
    Map<Long, DurableMap> maps = shuffles.get(map.name().shuffleId());
    boolean listed = maps != null && maps.remove(map.name().mapId(), map);
    if (listed) {
      keys.remove(map.name());
    }
    if (listed && maps.isEmpty()) {
      shuffles.remove(map.name().shuffleId());
    }
    return listed;
  }
}
