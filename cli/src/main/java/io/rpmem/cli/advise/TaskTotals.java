package io.rpmem.cli.advise;

import io.rpmem.cli.eventlog.Event;
import java.util.OptionalDouble;

/**
 * The sum of some task attempts.
 *
 * @param taskMillis how long they ran
 * @param countedMillis the part that Spark counts as shuffle: writing files and waiting for blocks
 * @param atMostMillis all the time of those that wrote or read a shuffle
 * @param sqlMillis all the time of those that ran SQL on stock Spark
 * @param sqlSavedMillis how much of that we would save, by estimate
 * @param rescanWaitMillis the time off the CPU of those that scanned tables a second time
 */
public record TaskTotals(
    long tasks,
    long taskMillis,
    double countedMillis,
    long atMostMillis,
    long writtenBytes,
    long readBytes,
    long readBlocks,
    long spilledBytes,
    long sqlMillis,
    double sqlSavedMillis,
    double rescanWaitMillis) {

  public static final TaskTotals NONE = new TaskTotals(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

  static TaskTotals of(Event.TaskEnd task, boolean onStockSpark, boolean rescans) {
    boolean estimated = onStockSpark && SqlSaving.isSql(task);
    Event.Metrics metrics = task.metrics();
    Event.Read read = metrics.read();
    long blocks = read.remoteBlocks() + read.localBlocks();
    // A Python task waits for blocks on one thread while it writes on another.
    double counted =
        Math.min((double) metrics.runMillis(), read.waitMillis() + metrics.write().nanos() / 1e6);
    return new TaskTotals(
        1,
        metrics.runMillis(),
        counted,
        task.isMap() || blocks > 0 || counted > 0 ? metrics.runMillis() : 0,
        metrics.write().bytes(),
        read.remoteBytes() + read.localBytes(),
        blocks,
        metrics.spilledBytes(),
        estimated ? metrics.runMillis() : 0,
        estimated ? SqlSaving.millis(task) : 0,
        rescans && metrics.input() != null && metrics.input().records() > 0
            ? Math.max(
                0, metrics.runMillis() - metrics.cpuNanos() / 1e6 - metrics.gcMillis() - counted)
            : 0);
  }

  public TaskTotals plus(TaskTotals other) {
    return new TaskTotals(
        tasks + other.tasks,
        taskMillis + other.taskMillis,
        countedMillis + other.countedMillis,
        atMostMillis + other.atMostMillis,
        writtenBytes + other.writtenBytes,
        readBytes + other.readBytes,
        readBlocks + other.readBlocks,
        spilledBytes + other.spilledBytes,
        sqlMillis + other.sqlMillis,
        sqlSavedMillis + other.sqlSavedMillis,
        rescanWaitMillis + other.rescanWaitMillis);
  }

  public double countedShare() {
    return taskMillis == 0 ? 0 : countedMillis / taskMillis;
  }

  /** How many times as fast the SQL tasks would be. Empty if there are none. */
  public OptionalDouble sqlGain() {
    return sqlMillis <= 0
        ? OptionalDouble.empty()
        : OptionalDouble.of(sqlMillis / (sqlMillis - sqlSavedMillis));
  }

  public double rescanWaitShare() {
    return taskMillis == 0 ? 0 : rescanWaitMillis / taskMillis;
  }

  public double atMostShare() {
    return taskMillis == 0 ? 0 : (double) atMostMillis / taskMillis;
  }
}
