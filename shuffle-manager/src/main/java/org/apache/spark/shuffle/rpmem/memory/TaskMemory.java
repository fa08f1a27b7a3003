package org.apache.spark.shuffle.rpmem.memory;

import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;

/**
 * The share of Spark's execution memory that one buffer or sorter holds.
 *
 * <p>Spark may ask for the memory back from any thread of the task. Only the thread that is using
 * the memory is obeyed, because only then is it certain not to be in mid-use.
 */
public final class TaskMemory extends MemoryConsumer {
  /** Used without asking, so that a task goes on when Spark has nothing to grant. */
  private static final long ALLOWANCE_BYTES = 1 << 20;

  private static final long MAX_STEP_BYTES = 16 << 20;

  private final Runnable giveBack;
  private final Object ownership = new Object();
  private Thread owner;
  private long coveredBytes = ALLOWANCE_BYTES;

  /** {@code giveBack} should move data to the store and call {@link #release}, if it can. */
  public TaskMemory(TaskContext context, MemoryMode mode, Runnable giveBack) {
    super(context.taskMemoryManager(), context.taskMemoryManager().pageSizeBytes(), mode);
    this.giveBack = giveBack;
  }

  /** Returns whether that many bytes in all may be held. */
  public boolean cover(long bytes) {
    return bytes <= coveredBytes || acquire(bytes);
  }

  private boolean acquire(long bytes) {
    synchronized (ownership) {
      owner = Thread.currentThread();
    }
    coveredBytes += acquireMemory(bytes - coveredBytes + Math.min(bytes / 2, MAX_STEP_BYTES));
    return bytes <= coveredBytes;
  }

  /** Call before each use that may be on another thread, as when Spark feeds a Python worker. */
  public void beforeUse() {
    if (owner != null && owner != Thread.currentThread()) {
      synchronized (ownership) {
        owner = null;
      }
    }
  }

  public void release() {
    // A task's end and its reading thread may both get here.
    synchronized (taskMemoryManager) {
      coveredBytes = ALLOWANCE_BYTES;
      if (getUsed() > 0) {
        freeMemory(getUsed());
      }
    }
  }

  @Override
  public long spill(long size, MemoryConsumer trigger) {
    synchronized (ownership) {
      if (trigger == this || owner != Thread.currentThread()) {
        return 0;
      }
      long before = getUsed();
      giveBack.run();
      return before - getUsed();
    }
  }
}
