package io.rpmem.store.maps;

import io.rpmem.store.maps.RunIndex.Run;
import io.rpmem.store.pool.Block;
import io.rpmem.store.pool.PoolBlock;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The object that makes a map part of the pool: it is published after all the blocks that it names.
 * Little-endian, and the version is that of the pool's layout.
 *
 * <pre>
 * | shuffle: i32 | partitions: i32 | map: i64 | runs: i32 | blocks: i32 | run ... | block ... |
 *
 * run:   | start: i64 | segment bytes: i64 | group bytes: i32 | groups: i32 |
 *        | first partition: i32 | end partition: i32 |
 * block: | pool file, or -1 for overflow: i32 | bytes used: i32 | offset in the file: i64 |
 * </pre>
 */
final class CommitRecord {
  private static final int HEADER_BYTES = 24;
  private static final int RUN_BYTES = 32;
  private static final int BLOCK_BYTES = 16;

  private CommitRecord() {}

  static byte[] encode(
      int shuffleId, long mapId, int partitions, Run[] runs, Block[] blocks, long[] starts) {
    ByteBuffer out =
        ByteBuffer.allocate(HEADER_BYTES + runs.length * RUN_BYTES + blocks.length * BLOCK_BYTES)
            .order(ByteOrder.LITTLE_ENDIAN);
    out.putInt(shuffleId).putInt(partitions).putLong(mapId);
    out.putInt(runs.length).putInt(blocks.length);
    for (Run run : runs) {
      out.putLong(run.start()).putLong(run.segmentBytes()).putInt(run.groupBytes());
      out.putInt(run.groups()).putInt(run.firstPartition()).putInt(run.endPartition());
    }
    for (int i = 0; i < blocks.length; i++) {
      int usedBytes = (int) (starts[i + 1] - starts[i]);
      if (blocks[i] instanceof PoolBlock block) {
        out.putInt(block.file().number()).putInt(usedBytes).putLong(block.offset());
      } else {
        out.putInt(-1).putInt(usedBytes).putLong(0);
      }
    }
    return out.array();
  }
}
