package org.apache.spark.shuffle.rpmem.executor;

import io.rpmem.format.Kind;
import io.rpmem.format.frame.FrameCoding;
import java.io.IOException;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.rpmem.env.RpmemEnv;
import org.apache.spark.shuffle.rpmem.frame.StockCoding;
import org.apache.spark.shuffle.rpmem.metrics.Meter;
import org.apache.spark.storage.BlockManagerId;

/** One task's access to one shuffle, whose store is open. Any thread may call it. */
public record OpenShuffle(
    ShuffleEnv executor, StoredGroup outputs, FrameCoding spillCoding, Meter meter) {

  /** The maps' output, to add to. Under {@code node}, it waits for this host's daemon. */
  public StoredGroup outputsForWriting() throws IOException {
    executor.mode.beforeMap();
    return outputs;
  }

  /** A task's spills. It may have to open a store for them, so ask only when there is one. */
  public StoredGroup openSpills(TaskContext task) throws IOException {
    return new StoredGroup(
        Kind.SPILL.group(task.taskAttemptId()),
        executor.mode.openForSpills(outputs.store(), task),
        spillCoding);
  }

  /** A task may have several sorters, whose spills are in one group. */
  public long nextSpillNumber() {
    return executor.spillNumbers.getAndIncrement();
  }

  /** Where a map's status says that its output is, given the address that its commit returned. */
  public BlockManagerId location(String address) {
    return executor.mode.location(address);
  }

  public StockCoding stockCoding() {
    return executor.stockCoding;
  }

  public RpmemEnv env() {
    return executor.env;
  }
}
