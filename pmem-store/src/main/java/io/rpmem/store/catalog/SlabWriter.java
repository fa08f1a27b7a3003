package io.rpmem.store.catalog;

import io.rpmem.format.index.ObjectSink;
import io.rpmem.format.index.RunTable;
import io.rpmem.jni.RawMemory;
import io.rpmem.store.journal.Journal;
import io.rpmem.store.journal.ObjectRecord;
import io.rpmem.store.overflow.DiskBlock;
import io.rpmem.store.pool.Block;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.quota.JavaHeapBudget;
import io.rpmem.store.quota.Quota;
import io.rpmem.store.slab.SlabBlock;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes in one object's bytes: into slabs and, when the pool or the quota is full, to disk. It
 * fills one block at a time, and gives back the part that it has not used. One thread at a time,
 * but for {@link #reserve}.
 */
public final class SlabWriter implements ObjectSink {
  private static final Logger LOG = LoggerFactory.getLogger(SlabWriter.class);

  /** Taking no more on an estimate keeps a loose one from making other writers overflow. */
  private static final long MAX_EXPECTED_BYTES = 4 << 20;

  private static final long UNEXPECTED_BYTES = 64 << 10;
  private static final long OVERFLOW_BUFFER_BYTES = 1 << 20;

  /** Each append has a new buffer, of which a small part costs fewer page faults. */
  private static final long OVERFLOW_APPEND_BYTES = 256 << 10;

  /** The largest write to an allocation, and room for its index. */
  private static final long MAX_BYTES_PAST_QUOTA = 65 << 20;

  /** Yields the next bytes. */
  public interface Bytes {
    void copyTo(long address, long bytes) throws IOException;
  }

  final ObjectName name;
  final long begunAtMillis = System.currentTimeMillis();

  /** What the tenant has reserved of the Java heap for this write. */
  long heapBytes;

  private final Storage storage;
  private final TenantStore tenant;
  private final List<Block> blocks = new ArrayList<>();

  /** Only a server computes it, because nothing copies or reopens an embedded store's objects. */
  private final CRC32C crc = new CRC32C();

  private long sealedBytes;
  private long expectedEnd;
  private long overflowBuffer;
  private volatile boolean overflowed;

  // The memory being filled: that of the open block, or the overflow buffer if that is null.
  private SlabBlock open;
  private long base;
  private long cursor;
  private long limit;

  SlabWriter(Storage storage, TenantStore tenant, ObjectName name) {
    this.storage = storage;
    this.tenant = tenant;
    this.name = name;
  }

  boolean mayExceedQuota() {
    return tenant.extension().mayExceedQuota(name);
  }

  /** False if the object would start on disk and may not. Throws if the quotas leave no room. */
  public boolean admit(boolean mayOverflow) throws IOException {
    if (name.kind().isEvictable()) {
      return true;
    } else if (!mayOverflow && !tenant.allocator().hasRoom()) {
      return false;
    } else if (!mayExceedQuota()) {
      tenant.allocator().requireSpace();
    }
    return true;
  }

  @Override
  public long position() {
    return sealedBytes + (cursor - base);
  }

  @Override
  public void expect(long moreBytes) {
    expectedEnd = position() + moreBytes;
  }

  @Override
  public void write(byte[] source, int offset, int length) throws IOException {
    storage.pool().checkOpen();
    int done = 0;
    while (length - done > limit - cursor) {
      int part = (int) (limit - cursor);
      RawMemory.put(cursor, source, offset + done, part);
      cursor += part;
      done += part;
      long expected = expectedEnd - position();
      long wanted =
          expected >= length - done ? expected : Math.max(length - done, UNEXPECTED_BYTES);
      openNext(Math.min(wanted, MAX_EXPECTED_BYTES), OVERFLOW_BUFFER_BYTES);
    }
    RawMemory.put(cursor, source, offset + done, length - done);
    cursor += length - done;
  }

  /** Has the source copy its bytes straight to where they stay. */
  public void append(Bytes source, long bytes) throws IOException {
    long end = position() + bytes;
    if (end > MAX_BYTES_PAST_QUOTA && mayExceedQuota()) {
      throw new IOException("A write to an allocation has at most 64 MiB. Split it.");
    }
    while (position() < end) {
      openNext(end - position(), OVERFLOW_APPEND_BYTES);
      long part = Math.min(end - position(), limit - cursor);
      source.copyTo(cursor, part);
      cursor += part;
    }
    pause();
  }

  /**
   * Returns blocks of exactly that size in all, for bytes that are yet to arrive, or none if the
   * object cannot take them from the pool ahead. The caller frees those that it does not append.
   * Any thread, until the writer closes.
   */
  public List<SlabBlock> reserve(long bytes) throws IOException {
    // A cache's and an allocation's limits are checked as their bytes are appended.
    if (overflowed || name.kind().isEvictable() || mayExceedQuota()) {
      return List.of();
    }
    return tenant.allocator().takeAll(bytes);
  }

  /** Takes over a reserved block that has been filled, even if this fails. */
  public void append(SlabBlock filled) throws IOException {
    crc.update(RawMemory.view(filled.address(), Math.toIntExact(filled.bytes())));
    if (fileToExtend() == null) {
      add(filled);
    } else {
      try {
        overflow(filled.address(), filled.bytes());
      } finally {
        filled.free();
      }
    }
    sealedBytes += filled.bytes();
  }

  @Override
  public void pause() throws IOException {
    seal();
    freeOverflowBuffer();
  }

  /** Throws unless the bytes that were appended have the CRC32C of those that were sent. */
  public void verify(int checksum) throws IOException {
    if (checksum != (int) crc.getValue()) {
      throw new IOException("The map was damaged on its way to the server");
    }
  }

  /**
   * Makes the object durable, if it is to survive a restart, and then shows it to readers. It is
   * dropped if another of its id came first, or if its group was deleted meanwhile.
   */
  @Override
  public void commit(RunTable runs) throws IOException {
    publish(runs, List.of());
  }

  /** The same, for what a client says that it has sent. */
  public void commit(long bytes, byte[] runs, Collection<Long> holders) throws IOException {
    if (bytes != position()) {
      throw new IOException(
          "The map should have %d bytes, and %d arrived".formatted(bytes, position()));
    }
    RunTable table = RunTable.fromBytes(runs, bytes);
    tenant.extension().aroundCommit(name, () -> publish(table, holders));
  }

  @Override
  public void close() {
    if (open != null) {
      open.free();
    }
    blocks.forEach(Block::free);
    freeOverflowBuffer();
    tenant.forget(this);
  }

  private void publish(RunTable runs, Collection<Long> holders) throws IOException {
    storage.pool().checkOpen();
    pause();
    if (name.kind().isEvictable()) {
      storage.evictor.fitJavaHeap();
    }
    int checksum = (int) crc.getValue();
    Journal.Handle record = Journal.Handle.NONE;
    if (storage.isServer()) {
      record =
          store(
              ObjectRecord.of(
                      tenant.application().key(), name, begunAtMillis, runs, blocks, checksum)
                  .encode());
    }
    CatalogEntry entry = tenant.newEntry(name, begunAtMillis, checksum, runs, blocks, record);
    blocks.clear();
    if (!holders.isEmpty()) {
      entry.addHolders(holders);
    }
    tenant.commit(this, entry);
  }

  /** An object takes as much of the Java heap whether or not its record is stored. */
  private Journal.Handle store(byte[] record) throws IOException {
    tenant.reserveHeap(this, JavaHeapBudget.costOf(record.length));
    Quota quota = tenant.quota();
    if (name.kind().isTemporary()) {
      return Journal.Handle.NONE.chargedToHeap(quota, record.length);
    }
    for (Block block : blocks) {
      if (block instanceof SlabBlock inPool) {
        storage.pool().persist(inPool, inPool.bytes());
      } else {
        ((DiskBlock) block).persist();
      }
    }
    tenant.storeApplication();
    boolean fits = tenant.allocator().allowedBytes() >= record.length;
    if (!fits && !mayExceedQuota()) {
      quota.requireDiskRoom(record.length);
    }
    return storage.journal.put(record, fits).chargedToQuota(quota, record.length);
  }

  private void openNext(long wantedBytes, long bufferBytes) throws IOException {
    seal();
    if (name.kind().isEvictable()) {
      open = takeForCache(wantedBytes);
    } else if (fileToExtend() == null) {
      open = tenant.allocator().take(wantedBytes);
    }
    if (open == null && overflowBuffer == 0) {
      overflowBuffer = RawMemory.allocate(OVERFLOW_BUFFER_BYTES);
    }
    base = open == null ? overflowBuffer : open.address();
    cursor = base;
    limit = base + (open == null ? bufferBytes : open.bytes());
  }

  /** The limit keeps one object from evicting all the others, only to fail. */
  private SlabBlock takeForCache(long wantedBytes) throws IOException {
    long maxBytes = Math.min(storage.pool().limitBytes(), tenant.quota().limits().quotaBytes()) / 2;
    SlabBlock block =
        position() < maxBytes
            ? storage.evictor.takeForCache(
                tenant, name.id(), Math.min(wantedBytes, maxBytes - position()))
            : null;
    if (block == null) {
      throw new IOException(
          "The pool has no room for %s, which may take half of it, or of a quota, at most. Raise %s."
              .formatted(name.id(), storage.pool().settings().size()));
    }
    return block;
  }

  /** Makes what has been filled a part of the object. */
  private void seal() throws IOException {
    long used = cursor - base;
    if (used > 0) {
      if (storage.isServer()) {
        crc.update(RawMemory.view(base, Math.toIntExact(used)));
      }
      if (open == null) {
        overflow(base, used);
      } else {
        add(open.trimmedTo(used));
      }
    } else if (open != null) {
      open.free();
    }
    sealedBytes += used;
    open = null;
    base = 0;
    cursor = 0;
    limit = 0;
  }

  private void add(SlabBlock block) {
    SlabBlock joined = last() instanceof SlabBlock last ? last.joinedWith(block) : null;
    put(joined == null ? block : joined, joined != null);
  }

  private void overflow(long address, long bytes) throws IOException {
    overflowed = true;
    storage.pool().checkOpen();
    Quota quota = tenant.quota();
    if (!tenant.allocator().isAtQuota()) {
      storage.noteFull(storage.pool()::whyFull);
    } else if (quota.isNews()) {
      LOG.warn(
          "{} has reached its quota of {} MiB. More overflows to disk, within its overflow-quota.",
          tenant.application(),
          quota.limits().quotaBytes() >> 20);
    }
    DiskBlock extended = fileToExtend();
    put(
        storage.overflow.write(extended, quota, address, bytes, mayExceedQuota()),
        extended != null);
  }

  /** A record can name only one file, which has the object's end. Null if there is none. */
  private DiskBlock fileToExtend() {
    return storage.isServer() && last() instanceof DiskBlock file ? file : null;
  }

  private Block last() {
    return blocks.isEmpty() ? null : blocks.get(blocks.size() - 1);
  }

  private void put(Block block, boolean replacesLast) {
    if (replacesLast) {
      blocks.set(blocks.size() - 1, block);
    } else {
      blocks.add(block);
    }
  }

  private void freeOverflowBuffer() {
    if (overflowBuffer != 0) {
      RawMemory.free(overflowBuffer, OVERFLOW_BUFFER_BYTES);
      overflowBuffer = 0;
    }
  }
}
