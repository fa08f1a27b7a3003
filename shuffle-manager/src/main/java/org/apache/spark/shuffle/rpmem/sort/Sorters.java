package org.apache.spark.shuffle.rpmem.sort;

import io.rpmem.store.protocol.SortOrder;
import java.util.Comparator;
import java.util.Iterator;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.apache.spark.Aggregator;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.rpmem.executor.ExecutorStore;
import org.apache.spark.shuffle.rpmem.figures.Meter;
import org.apache.spark.shuffle.rpmem.frame.FrameReader;
import org.apache.spark.shuffle.rpmem.memory.TaskEnd;
import org.apache.spark.shuffle.rpmem.record.ItemDecoder;
import org.apache.spark.shuffle.rpmem.record.ItemFormat;
import org.apache.spark.shuffle.rpmem.record.RecordFormat;
import scala.Function1;
import scala.Function2;
import scala.Product2;

/**
 * Sets up one task's sorts and aggregations.
 *
 * @param spillFormat a format that can hold the output records
 */
public record Sorters(
    ExecutorStore executor, TaskContext context, Supplier<RecordFormat> spillFormat, Meter meter) {

  /** Empty for an ordering that a server cannot sort by. */
  public static Optional<SortOrder> orderByBytes(Comparator<?> ordering) {
    return Prefix.byBytes(ordering);
  }

  /** Turns values into one combiner per key. */
  public Iterator<Product2<Object, Object>> combineValues(
      Iterator<Product2<Object, Object>> input, Aggregator<Object, Object, Object> aggregator) {
    return combine(input, aggregator.createCombiner(), aggregator.mergeValue(), aggregator);
  }

  /** Turns the maps' combiners into one per key. */
  public Iterator<Product2<Object, Object>> combineCombiners(
      Iterator<Product2<Object, Object>> input, Aggregator<Object, Object, Object> aggregator) {
    return combine(input, combiner -> combiner, aggregator.mergeCombiners(), aggregator);
  }

  private Iterator<Product2<Object, Object>> combine(
      Iterator<Product2<Object, Object>> input,
      Function1<Object, Object> create,
      Function2<Object, Object, Object> merge,
      Aggregator<Object, Object, Object> aggregator) {
    return start(
        input,
        () -> new CombiningBatch(create, merge),
        sources -> new CombiningMerge(sources, aggregator.mergeCombiners()));
  }

  public Iterator<Product2<Object, Object>> sort(
      Iterator<Product2<Object, Object>> input, Comparator<Object> ordering) {
    Comparator<Object> comparator = Prefix.unwrap(ordering);
    return start(
        input, () -> new ObjectBatch(comparator), sources -> new Merge(sources, comparator));
  }

  /**
   * Sorts records as they are stored.
   *
   * @param input steps a reader to its next whole records
   * @param onRecords told how many records each frame held
   */
  public Iterator<Product2<Object, Object>> sortSerialized(
      Iterator<FrameReader> input,
      ItemFormat format,
      Comparator<Object> ordering,
      IntConsumer onRecords) {
    Comparator<Object> comparator = Prefix.unwrap(ordering);
    ItemDecoder items = format.itemDecoder();
    return start(
        input,
        () -> new SerializedBatch(items, executor.sortPages(), comparator, onRecords),
        sources -> new Merge(sources, comparator));
  }

  private <T> ExternalSorter<T> start(
      Iterator<T> input, Supplier<Batch<T>> batches, ExternalSorter.Merger merger) {
    var spills = new Spills(executor, context, spillFormat, meter);
    var sorter =
        new ExternalSorter<>(
            context, input, batches, merger, spills, executor.settings().maxBatchRecords());
    TaskEnd.then(context, sorter::releaseMemory);
    return sorter;
  }
}
