package org.apache.spark.sql.rpmem.input;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.util.AccumulatorV2;

/** Carries what each task of one scan has read to the driver, in the task's result. */
final class ScanAccumulator
    extends AccumulatorV2<ScanAccumulator.Report, List<ScanAccumulator.Report>> {
  private static final long serialVersionUID = 1L;

  /**
   * @param location as Spark's scheduler reads it, or "" if no place is nearer to the pages
   * @param server the node daemon that has them, or ""
   */
  record Report(int partition, long hitBytes, long missBytes, String location, String server)
      implements Serializable {}

  // Only the driver's own instance has one, and it keeps no reports.
  private final transient Consumer<Report> destination;

  private final ArrayList<Report> reports = new ArrayList<>();

  ScanAccumulator(Consumer<Report> destination) {
    this.destination = destination;
  }

  @Override
  public synchronized void add(Report report) {
    reports.add(report);
  }

  @Override
  public void merge(AccumulatorV2<Report, List<Report>> task) {
    task.value().forEach(destination == null ? this::add : destination);
  }

  @Override
  public synchronized List<Report> value() {
    return List.copyOf(reports);
  }

  @Override
  public synchronized boolean isZero() {
    return reports.isEmpty();
  }

  @Override
  public ScanAccumulator copy() {
    var copy = new ScanAccumulator(null);
    copy.merge(this);
    return copy;
  }

  @Override
  public synchronized void reset() {
    reports.clear();
  }
}
