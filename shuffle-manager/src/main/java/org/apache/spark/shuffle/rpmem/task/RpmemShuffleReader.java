package org.apache.spark.shuffle.rpmem.task;

import io.rpmem.store.client.Fetch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.rpmem.compat.TaskIterator;
import org.apache.spark.shuffle.rpmem.executor.ExecutorStore;
import org.apache.spark.shuffle.rpmem.frame.FrameReader;
import org.apache.spark.shuffle.rpmem.frame.Range;
import org.apache.spark.shuffle.rpmem.memory.TaskEnd;
import org.apache.spark.shuffle.rpmem.record.ItemFormat;
import org.apache.spark.shuffle.rpmem.record.RecordFormat;
import org.apache.spark.shuffle.rpmem.sort.Sorters;
import scala.Product2;

/** Reads a range of partitions from a range of maps, then aggregates and sorts as asked. */
public final class RpmemShuffleReader implements ShuffleReader<Object, Object> {

  private final ExecutorStore executor;
  private final RpmemShuffleHandle handle;
  private final Range partitions;
  private final TaskContext context;
  private final ShuffleReadMetricsReporter metrics;
  private final List<StoreMaps> stores = new ArrayList<>();

  public RpmemShuffleReader(
      ExecutorStore executor,
      RpmemShuffleHandle handle,
      Range maps,
      Range partitions,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    this.executor = executor;
    this.handle = handle;
    this.partitions = partitions;
    this.context = context;
    this.metrics = metrics;
    var blocks =
        SparkEnv.get()
            .mapOutputTracker()
            .getMapSizesByExecutorId(
                handle.shuffleId(), maps.start(), maps.end(), partitions.start(), partitions.end());
    while (blocks.hasNext()) {
      var store = blocks.next();
      stores.add(new StoreMaps(store._1(), store._2().iterator()));
    }
  }

  @Override
  public scala.collection.Iterator<Product2<Object, Object>> read() {
    int shuffleId = handle.shuffleId();
    Fetch fetch = startFetch();
    var input =
        new ShuffleInput(
            fetch, stores, shuffleId, partitions.start(), context, metrics, handle.meter(executor));
    TaskEnd.then(context, input::onEnd);
    TaskEnd.then(
        context,
        () -> {
          if (input.hasReadAMap()) {
            executor.afterTransfer();
          }
        });
    var frames = new FrameReader(fetch, executor.coding(shuffleId), shuffleId, partitions, input);
    return new TaskIterator<>(context, records(frames, input));
  }

  private Fetch startFetch() {
    try {
      return executor
          .storeOf(handle.shuffleId())
          .fetch(
              handle.shuffleId(),
              partitions.start(),
              partitions.end(),
              stores.stream().map(StoreMaps::source).toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  private Iterator<Product2<Object, Object>> records(FrameReader frames, ShuffleInput input) {
    ShuffleDependency<Object, Object, Object> dependency = handle.dependency();
    boolean sorts = dependency.keyOrdering().isDefined();
    boolean aggregates = dependency.aggregator().isDefined();
    var sorters = new Sorters(executor, context, this::spillFormat, handle.meter(executor));
    if (sorts && !aggregates && handle.format() instanceof ItemFormat items) {
      return sorters.sortSerialized(
          frames, items, dependency.keyOrdering().get(), input::onRecords);
    }
    Iterator<Product2<Object, Object>> records =
        new Counted(handle.format().decoder(frames), input, context);
    if (aggregates) {
      records =
          dependency.mapSideCombine()
              ? sorters.combineCombiners(records, dependency.aggregator().get())
              : sorters.combineValues(records, dependency.aggregator().get());
    }
    return sorts ? sorters.sort(records, dependency.keyOrdering().get()) : records;
  }

  /**
   * The serializer that stock Spark spills with. For primitive keys and values it shuffles with
   * Kryo on its own accord, but their combiners may be fit only for the application's serializer.
   */
  private RecordFormat spillFormat() {
    ShuffleDependency<?, ?, ?> dependency = handle.dependency();
    return dependency.mapSideCombine() || dependency.keyOrdering().isDefined()
        ? handle.format()
        : RecordFormat.of(SparkEnv.get().serializer(), SparkEnv.get().conf());
  }

  private record Counted(
      Iterator<Product2<Object, Object>> records, ShuffleInput input, TaskContext context)
      implements Iterator<Product2<Object, Object>> {
    @Override
    public boolean hasNext() {
      context.killTaskIfInterrupted();
      return records.hasNext();
    }

    @Override
    public Product2<Object, Object> next() {
      input.onRecords(1);
      return records.next();
    }
  }
}
