package org.apache.spark.shuffle.rpmem.task;

import org.apache.spark.ShuffleDependency;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.rpmem.record.RecordFormat;

/** What the driver decided about a shuffle. It travels with each task. */
public final class RpmemShuffleHandle extends BaseShuffleHandle<Object, Object, Object> {
  private static final long serialVersionUID = 1L;

  private final RecordFormat format;

  public RpmemShuffleHandle(
      int shuffleId, ShuffleDependency<Object, Object, Object> dependency, RecordFormat format) {
    super(shuffleId, dependency);
    this.format = format;
  }

  RecordFormat format() {
    return format;
  }
}
