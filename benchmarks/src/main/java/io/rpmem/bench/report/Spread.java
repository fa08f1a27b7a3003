package io.rpmem.bench.report;

import java.util.List;
import java.util.function.ToDoubleFunction;

/** The median of repeated measurements, and their range. */
public record Spread(double median, double min, double max) {
  public static <T> Spread of(List<T> samples, ToDoubleFunction<T> figure) {
    double[] sorted = samples.stream().mapToDouble(figure).sorted().toArray();
    int last = sorted.length - 1;
    return new Spread((sorted[last / 2] + sorted[(last + 1) / 2]) / 2, sorted[0], sorted[last]);
  }

  Spread plus(Spread other) {
    return new Spread(median + other.median, min + other.min, max + other.max);
  }

  @Override
  public String toString() {
    return min == max ? "%.2f".formatted(median) : "%.2f (%.2f-%.2f)".formatted(median, min, max);
  }
}
