package io.rpmem.store.durable;

import io.rpmem.store.pool.Block;
import io.rpmem.store.pool.PoolBlock;
import io.rpmem.store.protocol.Ledger;
import io.rpmem.store.protocol.ValueName;
import io.rpmem.store.protocol.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Rebuilds the spaces from the records, and frees every slab and file that no record names. It can
 * be interrupted at any point and run again.
 */
final class Recovery {
  private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

  private record Owned(Heap heap, Slab slab) {}

  private final Storage storage;
  private final Map<UUID, Space> spaces = new HashMap<>();

  /** By pool file and offset. */
  private final Map<Long, NavigableMap<Long, PoolBlock>> objects = new HashMap<>();

  private final Map<PoolBlock, Owned> slabs = new HashMap<>();
  private final Map<String, Path> unnamedFiles = new HashMap<>();

  Recovery(Storage storage) {
    this.storage = storage;
  }

  void run() throws IOException {
    for (PoolBlock slab : storage.pool().foundSlabs()) {
      objects
          .computeIfAbsent((long) slab.file().number(), file -> new TreeMap<>())
          .put(slab.offset(), slab);
    }
    storage
        .disks
        .list(Disks.MAP)
        .forEach(path -> unnamedFiles.put(path.getFileName().toString(), path));

    List<Records.Found> maps = new ArrayList<>();
    List<Records.Found> ledgers = new ArrayList<>();
    List<Records.Found> damaged = new ArrayList<>();
    for (Records.Found record : storage.records.found()) {
      switch (record.body() == null ? 0 : record.body().get()) {
        case ApplicationRecord.KIND -> restoreApplication(record);
        case MapRecord.KIND -> maps.add(record);
        case Keys.KIND -> ledgers.add(record);
        default -> damaged.add(record);
      }
    }
    for (Records.Found record : ledgers) {
      Space space = spaces.get(Wire.getId(record.body()));
      if (space == null) {
        damaged.add(record);
      } else {
        space.keys().restore(Ledger.get(record.body()), record.handle());
      }
    }
    if (damaged.stream().anyMatch(record -> record.body() == null)) {
      for (Space space : spaces.values()) {
        space.keys().disown();
      }
    }
    for (Records.Found record : maps) {
      if (!restoreMap(MapRecord.decode(record.body()), record)) {
        damaged.add(record);
      }
    }
    if (!damaged.isEmpty()) {
      LOG.warn(
          "Dropped {} records that are damaged or whose overflow files are gone. Those maps are read"
              + " from their replicas, or computed again.",
          damaged.size());
      damaged.forEach(record -> record.handle().erase());
    }

    for (Space space : spaces.values()) {
      space.allocations().redo();
    }
    storage.pool().foundSlabs().stream()
        .filter(slab -> !slabs.containsKey(slab))
        .forEach(PoolBlock::free);
    unnamedFiles.values().forEach(Disks::delete);
    storage.disks.tidy();
  }

  private void restoreApplication(Records.Found record) throws IOException {
    ApplicationRecord application = ApplicationRecord.decode(record.body());
    if (spaces.containsKey(application.key())) {
      record.handle().erase();
    } else {
      spaces.put(application.key(), storage.newSpace(application, record.handle()));
    }
  }

  /** False if a part of the map is not there. */
  private boolean restoreMap(MapRecord fields, Records.Found record) throws IOException {
    Space space = spaces.get(fields.key());
    if (space == null) {
      return false;
    }
    List<Block> blocks = new ArrayList<>();
    long[] places = fields.blocks();
    for (int at = 0; at < places.length; at += MapRecord.BLOCK_LONGS) {
      blocks.add(claim(space.heap(), places[at], places[at + 1], places[at + 2]));
    }
    if (!fields.overflowFile().isEmpty()) {
      Path path = unnamedFiles.get(fields.overflowFile());
      boolean whole = path != null && Files.size(path) == fields.overflowBytes();
      blocks.add(
          whole
              ? new DiskBlock(
                  storage.disks,
                  space.heap(),
                  unnamedFiles.remove(fields.overflowFile()),
                  fields.overflowBytes())
              : null);
    }
    if (blocks.contains(null)) {
      blocks.stream().filter(Objects::nonNull).forEach(Block::free);
      if (fields.name().shuffleId() == ValueName.SHUFFLE) {
        space.keys().disown();
      }
      return false;
    }
    Records.Handle counted = space.heap().quota().count(record.handle(), record.body().limit());
    space.commit(null, space.newMap(fields, counted, blocks));
    return true;
  }

  /** Null unless the range is free, in a slab that no other application has. */
  private Block claim(Heap heap, long file, long offset, long bytes) throws IOException {
    Map.Entry<Long, PoolBlock> around =
        objects.getOrDefault(file, Collections.emptyNavigableMap()).floorEntry(offset);
    if (around == null) {
      return null;
    }
    Owned owned = slabs.get(around.getValue());
    if (owned == null) {
      owned = new Owned(heap, heap.adopt(around.getValue()));
      slabs.put(around.getValue(), owned);
    }
    return owned.heap == heap ? heap.claim(owned.slab, offset, bytes) : null;
  }
}
