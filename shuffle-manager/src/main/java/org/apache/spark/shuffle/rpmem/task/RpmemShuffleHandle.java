package org.apache.spark.shuffle.rpmem.task;

import java.util.Optional;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.rpmem.executor.Admission;
import org.apache.spark.shuffle.rpmem.record.RecordFormat;

/** What the driver decided about a shuffle. It travels with each task. */
public final class RpmemShuffleHandle extends BaseShuffleHandle<Object, Object, Object> {
  private static final long serialVersionUID = 1L;

  private final RecordFormat format;
  // Null under the embedded placement.
  private final Admission admission;

  public RpmemShuffleHandle(
      int shuffleId,
      ShuffleDependency<Object, Object, Object> dependency,
      RecordFormat format,
      Optional<Admission> admission) {
    super(shuffleId, dependency);
    this.format = format;
    this.admission = admission.orElse(null);
  }

  /** Present if the shuffle is on servers. */
  public Optional<Admission> admission() {
    return Optional.ofNullable(admission);
  }

  RecordFormat format() {
    return format;
  }
}
