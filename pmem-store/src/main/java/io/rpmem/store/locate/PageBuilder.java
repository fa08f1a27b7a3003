package io.rpmem.store.locate;

import io.rpmem.store.object.ObjectFinder;
import io.rpmem.store.object.StoredObject;
import io.rpmem.store.pool.Block;
import io.rpmem.store.pool.MemoryBlock;
import io.rpmem.store.pool.PoolFile;
import io.rpmem.store.protocol.Merging;
import io.rpmem.store.protocol.Reply.Page;
import io.rpmem.store.protocol.Reply.SharedFile;
import io.rpmem.store.protocol.Request.Locate;
import io.rpmem.store.slab.FreeSpace;
import io.rpmem.transport.Extents;
import io.rpmem.transport.Peer;
import io.rpmem.transport.Region;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Turns one locate into one page, and holds the objects and the staging room that the page refers
 * to. One thread at a time.
 */
final class PageBuilder {
  /** On tcp a read costs as much as copying this much twice over. */
  private static final long GATHER_BELOW_BYTES = 32 << 10;

  private static final int MAX_EXTENTS = 4096;

  /** Fewer look-ups than this take less time than the request around them. */
  private static final int MIN_MERGED_OBJECTS = 64;

  private final ObjectFinder store;
  private final StagingBuffer staging;
  private final Locate request;
  private final Merging merging;
  private final StoredObject.Ranges ranges = new StoredObject.Ranges();
  private final long[] objectBytes;
  private final List<StoredObject> pinned = new ArrayList<>();
  private final List<PoolFile> files = new ArrayList<>();
  private boolean mapping;
  private int objects;
  private final Extents extents = new Extents();
  private long roomBytes;
  private boolean needsPin;
  private FreeSpace.Range span;
  private long stagedBytes;
  private long overflowBytes;
  private long mergedBytes;

  PageBuilder(
      ObjectFinder store, StagingBuffer staging, Locate request, boolean sameHost, long mostBytes) {
    this.store = store;
    this.staging = staging;
    this.request = request;
    this.merging = request.merging();
    this.mapping = sameHost;
    this.objectBytes = new long[request.numbers().length];
    long pageBytes = request.blocking() ? Page.MAX_BLOCKING_BYTES : Page.MAX_BYTES;
    this.roomBytes = Math.min(Math.min(mostBytes, pageBytes), request.maxBytes());
  }

  /** Adds objects until the page is full. After an exception, {@link #number} is at fault. */
  void fill(MergedCopies merged) throws IOException {
    MergedWindow window =
        gainsFromMerging() ? merged.find(request.group(), request.startPartition()) : null;
    try {
      for (boolean more = true; more && objects < objectBytes.length; ) {
        int cell = window == null ? -1 : window.cellOf(request.startPartition(), number());
        more = cell < 0 ? addObject() : addCell(window, cell);
      }
    } finally {
      if (window != null) {
        window.free();
      }
    }
    if (span != null) {
      span = staging.shrink(span, stagedBytes);
    }
  }

  long number() {
    return request.numbers()[objects];
  }

  /** About what this keeps on the Java heap, with its request. */
  long heapBytes() {
    return 1024 + 24L * objectBytes.length + (long) Long.BYTES * extents.fields().length;
  }

  boolean hasExtents() {
    return extents.count() > 0;
  }

  /** Whether there are bytes to hand out, and no staging room for the first of them. */
  boolean isStarved() {
    return !hasExtents() && roomBytes == 0 && request.maxBytes() > 0;
  }

  Page page(long leaseId, long leaseNanos, Peer peer) {
    List<SharedFile> shared = new ArrayList<>();
    for (PoolFile file : files) {
      shared.add(
          new SharedFile(file.number(), file.bytes(), file.rootOffset(), file.path().toString()));
    }
    return new Page(
        leaseId,
        leaseNanos,
        peer,
        Arrays.copyOf(objectBytes, objects),
        Arrays.copyOf(extents.fields(), extents.count() * Page.EXTENT_LONGS),
        shared,
        (int) overflowBytes,
        (int) mergedBytes);
  }

  /** Call once, when the page's extents can no longer be read. */
  void release() {
    pinned.forEach(StoredObject::unpin);
    if (span != null) {
      staging.shrink(span, 0);
    }
  }

  /**
   * Adjacent partitions lie together in each run already, and a reader that maps the pool makes no
   * reads.
   */
  private boolean gainsFromMerging() {
    return merging == Merging.AHEAD
        && !mapping
        && request.endPartition() - request.startPartition() == 1
        && objectBytes.length >= MIN_MERGED_OBJECTS;
  }

  /** Adds the next object from where it lies. False if the page ends with it or before it. */
  private boolean addObject() throws IOException {
    StoredObject object = store.pin(request.group().object(number()));
    if (object == null && objects > 0) {
      // The reader gets the objects before it, and may find this one on another server.
      return false;
    }
    if (object == null) {
      throw new IOException("the store does not hold it");
    }
    needsPin = false;
    try {
      ranges.find(object, request.startPartition(), request.endPartition());
      objectBytes[objects] = ranges.totalBytes();
      boolean hasRoom = addRanges(object);
      objects++;
      return hasRoom;
    } finally {
      if (needsPin) {
        pinned.add(object);
      } else {
        object.unpin();
      }
    }
  }

  /** Adds the next object from its merged copy. False if the page filled first. */
  private boolean addCell(MergedWindow window, int cell) throws IOException {
    int start = window.start(cell);
    int bytes = window.start(cell + 1) - start;
    long left = Math.max(bytes - skipBytes(), 0);
    long added = 0;
    if (left > 0 && hasRoom()) {
      added = stage(window, start + bytes - left, Math.min(left, roomBytes));
      roomBytes = added == 0 ? 0 : roomBytes - added;
      mergedBytes += added;
      overflowBytes += window.isFromDisk(cell) ? added : 0;
    }
    objectBytes[objects++] = bytes;
    return added == left;
  }

  /** How much of the next object the reader has already. */
  private long skipBytes() {
    return objects == 0 ? request.skipBytes() : 0;
  }

  private boolean hasRoom() {
    return roomBytes > 0 && extents.count() < MAX_EXTENTS;
  }

  /** False if the page filled first. */
  private boolean addRanges(StoredObject object) throws IOException {
    long skip = skipBytes();
    for (int range = 0; range < ranges.count(); range++) {
      long end = ranges.end(range);
      long bytes = end - ranges.start(range);
      long position = end - Math.max(bytes - skip, 0);
      skip = Math.max(skip - bytes, 0);
      while (position < end) {
        if (!hasRoom()) {
          return false;
        }
        int block = object.blockAt(position);
        long part = Math.min(Math.min(end, object.blockStart(block + 1)) - position, roomBytes);
        long from = position - object.blockStart(block);
        boolean gathers = merging != Merging.OFF && bytes < GATHER_BELOW_BYTES;
        long added = add(object.block(block), from, part, gathers);
        roomBytes = added == 0 ? 0 : roomBytes - added;
        position += added;
      }
    }
    return true;
  }

  /** Returns how many of the bytes the page took. */
  private long add(Block block, long from, long bytes, boolean gathers) throws IOException {
    if (block instanceof MemoryBlock inPool) {
      Region region = inPool.region();
      if (mapping) {
        needsPin = true;
        return addExtent(indexOf(inPool.file()), inPool.offset() + from, bytes);
      }
      if (region != null && !gathers) {
        needsPin = true;
        return addExtent(
            region.key(request.card()), region.remoteAddress(inPool.address() + from), bytes);
      }
    }
    // Overflow cannot be mapped, and a page is read in one way only.
    if (mapping && hasExtents()) {
      return 0;
    }
    mapping = false;
    long staged = stage(block, from, bytes);
    overflowBytes += block instanceof MemoryBlock ? 0 : staged;
    return staged;
  }

  private long stage(Block block, long from, long bytes) throws IOException {
    if (span == null) {
      span = staging.take(request.blocking());
    }
    long part = span == null ? 0 : Math.min(bytes, span.bytes() - stagedBytes);
    if (part == 0) {
      return 0;
    }
    long address = span.start() + stagedBytes;
    block.read(from, address, part);
    stagedBytes += part;
    Region region = staging.region();
    return addExtent(region.key(request.card()), region.remoteAddress(address), part);
  }

  private int indexOf(PoolFile file) {
    int index = files.indexOf(file);
    if (index < 0) {
      files.add(file);
      return files.size() - 1;
    }
    return index;
  }

  private long addExtent(long region, long address, long bytes) {
    extents.add(region, address, bytes);
    return bytes;
  }
}
