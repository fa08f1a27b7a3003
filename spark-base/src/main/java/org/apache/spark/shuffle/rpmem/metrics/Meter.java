package org.apache.spark.shuffle.rpmem.metrics;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.rpmem.client.read.FetchTotals;
import java.util.function.Consumer;

/** Where one task reports what it did for one shuffle. Any thread may call it. */
public record Meter(Consumer<Counters> destination) {
  public void wrote(long storedBytes, long failovers) {
    destination.accept(
        new Counters()
            .add(Metric.MAPS, 1)
            .add(Metric.WRITTEN_BYTES, storedBytes)
            .add(Metric.FAILOVERS, failovers));
  }

  public void read(FetchTotals totals, long waitNanos) {
    destination.accept(
        new Counters()
            .addRead(NANOSECONDS.toMicros(waitNanos))
            .add(Metric.IN_PLACE_BYTES, totals.inPlaceBytes())
            .add(Metric.MAPPED_BYTES, totals.mappedBytes())
            .add(Metric.FABRIC_BYTES, totals.fabricBytes())
            .add(Metric.FILE_SYSTEM_BYTES, totals.fileSystemBytes())
            .add(Metric.OVERFLOW_READ_BYTES, totals.overflowBytes())
            .add(Metric.FAILOVERS, totals.failovers()));
  }

  public void spilled(long storedBytes, long failovers) {
    destination.accept(
        new Counters()
            .add(Metric.SPILLS, 1)
            .add(Metric.SPILLED_BYTES, storedBytes)
            .add(Metric.FAILOVERS, failovers));
  }
}
