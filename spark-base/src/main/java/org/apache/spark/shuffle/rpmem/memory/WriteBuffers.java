package org.apache.spark.shuffle.rpmem.memory;

import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.spark.shuffle.rpmem.record.RecordBuffer;

/**
 * Lends an executor's write buffers. They are kept between tasks, because touching fresh native
 * memory costs more than filling it. Any thread may call it.
 */
public final class WriteBuffers implements AutoCloseable {
  private static final long MIN_RUN_BYTES = 4 << 20;
  private static final long WANTED_SEGMENT_BYTES = 64 << 10;

  private final long minRunBytes;
  private final long maxRunBytes;
  private final Deque<RecordBuffer> idle = new ArrayDeque<>();
  private boolean closed;

  /** {@code fewRuns} is for a store in which each segment costs a request. */
  public WriteBuffers(long maxRunBytes, boolean fewRuns) {
    this.minRunBytes = fewRuns ? maxRunBytes : MIN_RUN_BYTES;
    this.maxRunBytes = maxRunBytes;
  }

  /** A small run is grouped within the CPU's cache, and a large one has fewer, larger segments. */
  public long runBytes(int partitions) {
    return Math.min(maxRunBytes, Math.max(minRunBytes, partitions * WANTED_SEGMENT_BYTES));
  }

  public synchronized RecordBuffer borrow() {
    return idle.isEmpty() ? new RecordBuffer() : idle.pop();
  }

  public synchronized void giveBack(RecordBuffer buffer) {
    if (closed || buffer.capacityBytes() > 2 * maxRunBytes) {
      buffer.close();
    } else {
      buffer.clear();
      idle.push(buffer);
    }
  }

  /** A buffer that is on loan is freed when it comes back. */
  @Override
  public synchronized void close() {
    closed = true;
    idle.forEach(RecordBuffer::close);
    idle.clear();
  }
}
