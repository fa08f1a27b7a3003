package io.rpmem.store.durable;

import io.rpmem.jni.PosixFile;
import io.rpmem.jni.RawMemory;
import io.rpmem.store.maps.OneSegment;
import io.rpmem.store.maps.StoredMap;
import io.rpmem.store.pool.PrivateFiles;
import io.rpmem.store.pool.ServerPool;
import io.rpmem.store.protocol.MapName;
import io.rpmem.store.protocol.MemoryNames;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One space's allocations. A write arrives as a patch, which is committed like any map, then copied
 * into its allocation, and then freed. So the patch is a redo record: if a crash interrupts the
 * copy, recovery does it again. Thread-safe.
 */
public final class Allocations {
  private static final Logger LOG = LoggerFactory.getLogger(Allocations.class);
  private static final long BUFFER_BYTES = 256 << 10;

  private final Space space;
  private final ServerPool pool;

  Allocations(Space space, ServerPool pool) {
    this.space = space;
    this.pool = pool;
  }

  /** Returns when that many zeros are durable. */
  public void allocate(long id, long bytes) throws IOException {
    OneSegment layout = OneSegment.of(bytes);
    ByteBuffer index = ByteBuffer.wrap(layout.index());
    DurableWriter writer = space.openMap(MemoryNames.allocation(id, bytes));
    try {
      writer.append(RawMemory::zero, bytes);
      writer.append(
          (address, part) -> {
            RawMemory.put(address, layout.index(), index.position(), (int) part);
            index.position(index.position() + (int) part);
          },
          index.remaining());
      writer.commit(bytes + index.limit(), layout.runs().toBytes(), List.of());
    } finally {
      writer.close();
    }
  }

  /** Finishes the writes that a crash interrupted. */
  void redo() throws IOException {
    List<MapName> patches =
        space
            .maps()
            .map(DurableMap::name)
            .filter(map -> map.shuffleId() == MemoryNames.PATCHES)
            .toList();
    for (MapName patch : patches) {
      if (tryApply(patch)) {
        LOG.info("Finished an interrupted write to an allocation of {}", space.application());
      }
    }
  }

  /** Call when a patch has been committed. */
  void apply(MapName patch) throws IOException {
    if (!tryApply(patch)) {
      throw new IOException("The allocation has been freed, or ends before the write does");
    }
  }

  private boolean tryApply(MapName name) throws IOException {
    long id = MemoryNames.allocationId(name);
    long offset = MemoryNames.offset(name);
    DurableMap allocation = space.find(MemoryNames.ALLOCATIONS, id);
    StoredMap target = allocation == null ? null : allocation.pin();
    StoredMap patch = space.pin(MemoryNames.PATCHES, name.mapId());
    try {
      if (target == null
          || patch == null
          || offset < 0
          || offset + patch.bytes() < 0
          || offset + patch.bytes()
              > Math.min(MemoryNames.bytes(allocation.name()), target.bytes())) {
        space.freeMap(MemoryNames.PATCHES, name.mapId());
        return false;
      }
      // The patch goes before the next is copied, or recovery could put it on top of that one.
      synchronized (target) {
        try {
          copy(patch, target, offset);
        } catch (IOException e) {
          space.freeMap(MemoryNames.ALLOCATIONS, id);
          LOG.warn(
              "Freed an allocation of {} that a disk left half written", space.application(), e);
          return false;
        } finally {
          space.freeMap(MemoryNames.PATCHES, name.mapId());
        }
      }
      return true;
    } finally {
      Stream.of(target, patch).filter(Objects::nonNull).forEach(StoredMap::unpin);
    }
  }

  private void copy(StoredMap patch, StoredMap target, long offset) throws IOException {
    for (long done = 0; done < patch.bytes(); ) {
      int number = target.blockAt(offset + done);
      long at = offset + done - target.blockStart(number);
      long part = Math.min(patch.bytes() - done, target.block(number).bytes() - at);
      if (target.block(number) instanceof SlabBlock block) {
        SlabBlock range = new SlabBlock(block.heap(), block.slab(), block.offset() + at, part);
        patch.read(done, range.address(), part);
        pool.persist(range, part);
      } else {
        copyToDisk(patch, done, (DiskBlock) target.block(number), at, part);
      }
      done += part;
    }
  }

  private static void copyToDisk(StoredMap patch, long from, DiskBlock block, long at, long bytes)
      throws IOException {
    long buffer = RawMemory.allocate(BUFFER_BYTES);
    try (PosixFile file = PosixFile.openToWrite(block.path)) {
      for (long done = 0; done < bytes; done += BUFFER_BYTES) {
        long part = Math.min(BUFFER_BYTES, bytes - done);
        patch.read(from + done, buffer, part);
        file.write(at + done, buffer, part);
      }
    } finally {
      RawMemory.free(buffer, BUFFER_BYTES);
    }
    PrivateFiles.sync(block.path);
  }
}
