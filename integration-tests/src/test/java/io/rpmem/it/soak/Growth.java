package io.rpmem.it.soak;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Keeps the readings, and judges them. The first quarter of the run is a warm-up. Growth is the
 * median of the last quarter less that of the second.
 */
final class Growth {
  static final int READINGS = 12;

  private static final int QUARTER = READINGS / 4;

  private record Subject(String process, Measure measure) {}

  private final Map<Subject, List<Long>> readings =
      new TreeMap<>(Comparator.comparing(Subject::measure).thenComparing(Subject::process));

  void add(String process, Measure measure, long value) {
    readings.computeIfAbsent(new Subject(process, measure), unused -> new ArrayList<>()).add(value);
  }

  void addAll(String process, Map<Measure, Long> values) {
    values.forEach((measure, value) -> add(process, measure, value));
  }

  List<String> faults() {
    List<String> faults = new ArrayList<>();
    readings.forEach(
        (subject, values) -> {
          Measure measure = subject.measure();
          if (growth(measure, values) > measure.allowance * measure.unit) {
            faults.add(
                "growth in %s (%s): %d, with %d allowed"
                    .formatted(
                        subject.process(),
                        measure.title,
                        growth(measure, values) / measure.unit,
                        measure.allowance));
          }
        });
    return faults;
  }

  String table() {
    StringBuilder table = new StringBuilder();
    readings.forEach(
        (subject, values) -> {
          Measure measure = subject.measure();
          table.append("%-18s %-25s".formatted(subject.process(), measure.title));
          values.forEach(value -> table.append(" %4d".formatted(value / measure.unit)));
          table.append(
              "  growth %+d of %d%n"
                  .formatted(growth(measure, values) / measure.unit, measure.allowance));
        });
    return table.toString();
  }

  /** With no shuffle left, the servers should hold nothing, however early a leak began. */
  private static long growth(Measure measure, List<Long> values) {
    long before = measure == Measure.STORED ? 0 : median(values.subList(QUARTER, 2 * QUARTER));
    return median(values.subList(READINGS - QUARTER, READINGS)) - before;
  }

  private static long median(List<Long> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }
}
