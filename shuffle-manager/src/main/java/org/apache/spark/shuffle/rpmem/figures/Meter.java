package org.apache.spark.shuffle.rpmem.figures;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.rpmem.store.client.FetchTotals;
import java.util.function.Consumer;

/** Where one task reports what it did for one shuffle. Any thread may call it. */
public record Meter(Consumer<Figures> destination) {
  public void wrote(long storedBytes, long failovers) {
    destination.accept(
        new Figures()
            .add(Figure.MAPS, 1)
            .add(Figure.WRITTEN_BYTES, storedBytes)
            .add(Figure.FAILOVERS, failovers));
  }

  public void read(FetchTotals totals, long waitNanos) {
    destination.accept(
        new Figures()
            .addRead(NANOSECONDS.toMicros(waitNanos))
            .add(Figure.IN_PLACE_BYTES, totals.inPlaceBytes())
            .add(Figure.MAPPED_BYTES, totals.mappedBytes())
            .add(Figure.FABRIC_BYTES, totals.fabricBytes())
            .add(Figure.OVERFLOW_READ_BYTES, totals.overflowBytes())
            .add(Figure.FAILOVERS, totals.failovers()));
  }

  public void spilled(long storedBytes, long failovers) {
    destination.accept(
        new Figures()
            .add(Figure.SPILLS, 1)
            .add(Figure.SPILLED_BYTES, storedBytes)
            .add(Figure.FAILOVERS, failovers));
  }
}
