package io.rpmem.bench.driver;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.StageInfo;

/** Adds up the metrics of one job's tasks. Spark's listener thread writes, and any may read. */
final class Recorder extends SparkListener {
  private static final long PROGRESS_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Consumer<String> progress;

  /** A local cluster's executors. */
  private final List<ProcessHandle> children = ProcessHandle.current().descendants().toList();

  private long lastProgress = System.nanoTime();
  private int tasksSubmitted;
  private int tasksDone;
  private String stage = "";

  private long mapMillis;
  private long reduceMillis;
  private long writeNanos;
  private long fetchWaitMillis;
  private long gcMillis;
  private long shuffleRecords;
  private long shuffleBytes;
  private long spilledBytes;
  private long peakMemoryBytes;
  private long reduceTaskCpuNanos;
  private long reduceProcessCpuNanos;
  private long cpuAtSubmitNanos;
  private int reducersWithMemory;

  Recorder(Consumer<String> progress) {
    this.progress = progress;
  }

  @Override
  public synchronized void onStageSubmitted(SparkListenerStageSubmitted event) {
    tasksSubmitted += event.stageInfo().numTasks();
    stage = event.stageInfo().shuffleDepId().isDefined() ? "map" : "reduce";
    cpuAtSubmitNanos = childrenCpuNanos();
  }

  @Override
  public synchronized void onStageCompleted(SparkListenerStageCompleted event) {
    StageInfo info = event.stageInfo();
    tasksSubmitted -= info.numTasks();
    tasksDone = Math.max(0, tasksDone - info.numTasks());
    if (info.submissionTime().isDefined()) {
      long millis = (Long) info.completionTime().get() - (Long) info.submissionTime().get();
      if (info.shuffleDepId().isDefined()) {
        mapMillis += millis;
      } else {
        reduceMillis += millis;
        reduceProcessCpuNanos += childrenCpuNanos() - cpuAtSubmitNanos;
      }
    }
  }

  @Override
  public synchronized void onTaskEnd(SparkListenerTaskEnd event) {
    tasksDone++;
    if (System.nanoTime() - lastProgress > PROGRESS_NANOS) {
      lastProgress = System.nanoTime();
      progress.accept(stage + " stage, " + tasksDone + " of " + tasksSubmitted + " tasks");
    }
    TaskMetrics task = event.taskMetrics();
    if (task != null) {
      writeNanos += task.shuffleWriteMetrics().writeTime();
      fetchWaitMillis += task.shuffleReadMetrics().fetchWaitTime();
      gcMillis += task.jvmGCTime();
      shuffleRecords += task.shuffleWriteMetrics().recordsWritten();
      shuffleBytes += task.shuffleWriteMetrics().bytesWritten();
      spilledBytes += task.diskBytesSpilled();
      peakMemoryBytes = Math.max(peakMemoryBytes, task.peakExecutionMemory());
      if (event.taskType().equals("ResultTask")) {
        reduceTaskCpuNanos += task.executorDeserializeCpuTime() + task.executorCpuTime();
        reducersWithMemory += task.peakExecutionMemory() > 0 ? 1 : 0;
      }
    }
  }

  private long childrenCpuNanos() {
    return children.stream()
        .mapToLong(child -> child.info().totalCpuDuration().orElse(Duration.ZERO).toNanos())
        .sum();
  }

  synchronized Sample.Tasks totals() {
    return new Sample.Tasks(
        mapMillis / 1e3,
        reduceMillis / 1e3,
        writeNanos / 1e9,
        fetchWaitMillis / 1e3,
        gcMillis / 1e3,
        shuffleRecords,
        shuffleBytes,
        spilledBytes,
        peakMemoryBytes,
        new Sample.Reducers(
            reduceTaskCpuNanos / 1e9, reduceProcessCpuNanos / 1e9, reducersWithMemory));
  }
}
