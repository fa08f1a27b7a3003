package org.apache.spark.shuffle.rpmem.sort;

import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.shuffle.rpmem.memory.TaskMemory;
import scala.Product2;

/**
 * Takes in all its input on first use, in batches that spill when Spark grants no more memory, then
 * hands out their merge. One thread at a time may call it.
 *
 * @param <T> the unit in which input arrives
 */
final class ExternalSorter<T> implements Iterator<Product2<Object, Object>> {
  /** Makes one ordered sequence of several. */
  interface Merger
      extends Function<
          List<Iterator<Product2<Object, Object>>>, Iterator<Product2<Object, Object>>> {}

  /** Each open spill holds a frame or two of heap, so more than this are first merged into one. */
  private static final int MAX_OPEN_SPILLS = 64;

  private final TaskContext context;
  private final Iterator<T> input;
  private final Supplier<Batch<T>> batches;
  private final Merger merger;
  private final Spills spills;
  private final int maxBatchRecords;
  private final TaskMemory memory;

  private Batch<T> batch;
  private boolean busy;
  private long batchBytes;
  private long peakBytes;
  // What is left of the last batch. It moves to the store too, if the task needs the memory.
  private Iterator<Product2<Object, Object>> rest;
  private Iterator<Product2<Object, Object>> output;

  ExternalSorter(
      TaskContext context,
      Iterator<T> input,
      Supplier<Batch<T>> batches,
      Merger merger,
      Spills spills,
      int maxBatchRecords) {
    this.context = context;
    this.input = input;
    this.batches = batches;
    this.merger = merger;
    this.spills = spills;
    this.maxBatchRecords = maxBatchRecords;
    this.memory = new TaskMemory(context, MemoryMode.ON_HEAP, this::giveBackMemory);
  }

  @Override
  public boolean hasNext() {
    memory.beforeUse();
    if (output == null) {
      takeInput();
    }
    if (output.hasNext()) {
      return true;
    }
    rest = Collections.emptyIterator();
    batchBytes = 0;
    memory.release();
    return false;
  }

  @Override
  public Product2<Object, Object> next() {
    memory.beforeUse();
    return output.next();
  }

  private void takeInput() {
    batch = batches.get();
    // Spark may ask for memory back while the input computes, but not while the batch changes.
    while (input.hasNext()) {
      T next = input.next();
      busy = true;
      batch.add(next);
      batchBytes = batch.bytes();
      if (!memory.cover(batchBytes) || batch.records() >= maxBatchRecords) {
        spillBatch();
      }
      busy = false;
    }
    busy = true;
    context.taskMetrics().incPeakExecutionMemory(Math.max(peakBytes, batchBytes));
    List<Iterator<Product2<Object, Object>>> sources = spills.openUnread();
    rest = sources.isEmpty() ? batch.alone() : batch.inMergeOrder();
    batch = null;
    sources.add(new Rest());
    output = sources.size() == 1 ? sources.get(0) : merger.apply(sources);
    busy = false;
  }

  private void spillBatch() {
    Iterator<Product2<Object, Object>> records = batch.inMergeOrder();
    batch = batches.get();
    spill(records);
    if (spills.unreadCount() == MAX_OPEN_SPILLS) {
      spills.write(merger.apply(spills.openUnread()));
    }
  }

  private void spill(Iterator<Product2<Object, Object>> records) {
    spills.write(records);
    context.taskMetrics().incMemoryBytesSpilled(batchBytes);
    peakBytes = Math.max(peakBytes, batchBytes);
    batchBytes = 0;
    memory.release();
  }

  private void giveBackMemory() {
    if (busy || batchBytes == 0) {
      return;
    }
    if (batch != null) {
      spillBatch();
    } else {
      spill(rest);
      rest = spills.openUnread().get(0);
      // The caller may be between hasNext and next.
      boolean unused = rest.hasNext();
    }
  }

  /** For the task's end, which may come before the last record was read. */
  void releaseMemory() {
    memory.release();
  }

  private final class Rest implements Iterator<Product2<Object, Object>> {
    @Override
    public boolean hasNext() {
      return rest.hasNext();
    }

    @Override
    public Product2<Object, Object> next() {
      return rest.next();
    }
  }
}
