package io.rpmem.store.maps;

import io.rpmem.jni.RawMemory;
import io.rpmem.store.maps.RunIndex.Run;
import io.rpmem.store.pool.Block;
import io.rpmem.store.pool.Pool;
import io.rpmem.store.pool.PoolBlock;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A map that is being written. The caller keeps its calls in order. One thread. */
public final class PendingMap {
  public static final long MAX_RUN_BYTES = RunIndex.MAX_RUN_BYTES;

  final int shuffleId;
  final long mapId;
  private final int partitions;
  private final Store store;
  private final BlockWriter bytes;
  private final RunIndex.Writer index = new RunIndex.Writer();
  private final List<Run> runs = new ArrayList<>();
  private long runStart;
  private long segmentStart;

  /** Takes over one hold on the store. */
  PendingMap(Store store, int shuffleId, long mapId, int partitions) {
    this.store = store;
    this.shuffleId = shuffleId;
    this.mapId = mapId;
    this.partitions = partitions;
    this.bytes = new BlockWriter(store);
  }

  public void beginRun(long maxBytes) {
    runStart = bytes.position();
    segmentStart = runStart;
    index.reset();
    bytes.expect(maxBytes + RunIndex.likelyBytes(maxBytes, partitions));
  }

  public void write(byte[] source, int offset, int length) throws IOException {
    store.checkOpen();
    bytes.write(source, offset, length);
  }

  public void endSegment(int partition) {
    long end = bytes.position();
    if (end > segmentStart) {
      index.add(partition, end - segmentStart);
      segmentStart = end;
    }
  }

  public void endRun() throws IOException {
    if (bytes.position() != segmentStart) {
      throw new IllegalStateException("A run cannot end inside a segment");
    }
    if (segmentStart - runStart > MAX_RUN_BYTES) {
      throw new IOException("A run holds at most 2 GiB, not " + (segmentStart - runStart));
    }
    if (!index.isEmpty()) {
      runs.add(index.finish(runStart));
      byte[] encoded = index.toBytes();
      bytes.expect(encoded.length);
      write(encoded, 0, encoded.length);
    }
  }

  /** Persists the blocks, publishes them and then shows the map to readers. */
  public void commit() throws IOException {
    store.checkOpen();
    bytes.finish();
    Pool pool = store.pool();
    Run[] allRuns = runs.toArray(new Run[0]);
    Block[] blocks = bytes.blocks();
    long[] starts = bytes.starts();
    // A spill is of no use to anyone once its task has died.
    boolean durable = shuffleId >= 0;
    List<PoolBlock> reserved = new ArrayList<>();
    for (int i = 0; i < blocks.length; i++) {
      if (blocks[i] instanceof PoolBlock block) {
        reserved.add(block);
        if (durable) {
          pool.persist(block, starts[i + 1] - starts[i]);
        }
      }
    }
    byte[] encoded = CommitRecord.encode(shuffleId, mapId, partitions, allRuns, blocks, starts);
    // A map whose record finds no room is served all the same. Like overflow, it is not durable.
    PoolBlock record =
        durable ? pool.tryReserve(encoded.length, PoolBlock.Type.COMMIT_RECORD) : null;
    StoredMap map = new StoredMap(allRuns, blocks, starts, record);
    bytes.disown();
    boolean kept = false;
    try {
      if (record != null) {
        RawMemory.put(record.address(), encoded, 0, encoded.length);
        pool.persist(record, encoded.length);
        reserved.add(record);
      }
      pool.publish(reserved);
      kept = store.catalog().commit(this, map);
    } finally {
      if (!kept) {
        map.unpin();
      }
    }
  }

  /** Frees what was not committed. Call once. */
  public void close() {
    store.catalog().forget(this);
    bytes.close();
    store.release();
  }
}
