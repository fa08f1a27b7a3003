package io.rpmem.cli.eventlog;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.List;
import java.util.Map;

/** The parts of Spark's events that we read. Every other field is skipped unread. */
public sealed interface Event {
  /** By the value of the field {@code Event}. */
  Map<String, Class<? extends Event>> TYPES =
      Map.of(
          "SparkListenerLogStart", LogStart.class,
          "SparkListenerEnvironmentUpdate", Environment.class,
          "SparkListenerApplicationStart", ApplicationStart.class,
          "SparkListenerApplicationEnd", ApplicationEnd.class,
          "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart", QueryStart.class,
          "SparkListenerJobStart", JobStart.class,
          "SparkListenerJobEnd", JobEnd.class,
          "SparkListenerTaskEnd", TaskEnd.class);

  /** Starts a log. */
  record LogStart(@JsonProperty("Spark Version") String version) implements Event {}

  /** The application's settings. */
  record Environment(
      @JsonProperty("Spark Properties") @JsonSetter(nulls = Nulls.FAIL) Settings settings)
      implements Event {}

  /** The manager is null if it was not set. */
  record Settings(@JsonProperty("spark.shuffle.manager") String manager) {}

  /** The attempt is null on most cluster managers. Times are in milliseconds since 1970. */
  record ApplicationStart(
      @JsonProperty("App Name") String name,
      @JsonProperty("App ID") String id,
      @JsonProperty("App Attempt ID") String attempt,
      @JsonProperty("Timestamp") long time)
      implements Event {}

  /** Missing if the driver was killed. */
  record ApplicationEnd(@JsonProperty("Timestamp") long time) implements Event {}

  /** Comes before the jobs of a query. The scans are null if it has no plan. */
  record QueryStart(
      String executionId, String description, @JsonProperty("sparkPlanInfo") QueryScans scans)
      implements Event {}

  /** The stages include those that will be skipped, because their output is there already. */
  record JobStart(
      @JsonProperty(value = "Job ID", required = true) int id,
      @JsonProperty("Submission Time") long time,
      @JsonProperty("Stage Infos") @JsonSetter(nulls = Nulls.FAIL) List<Stage> stages,
      @JsonProperty("Properties") Labels labels)
      implements Event {}

  /** What the user calls a job, and the query that it is a part of. Either may be null. */
  record Labels(
      @JsonProperty("spark.job.description") String description,
      @JsonProperty("spark.sql.execution.id") String query) {}

  /** The first RDD is the one that the stage computes. */
  record Stage(
      @JsonProperty(value = "Stage ID", required = true) int id,
      @JsonProperty("Stage Name") String name,
      @JsonProperty("RDD Info") @JsonSetter(nulls = Nulls.FAIL) List<Rdd> rdds) {}

  /** An RDD keeps its id from job to job, and a stage does not. */
  record Rdd(@JsonProperty("RDD ID") int id) {}

  /** Ends a job, well or not. */
  record JobEnd(
      @JsonProperty(value = "Job ID", required = true) int id,
      @JsonProperty("Completion Time") long time)
      implements Event {}

  /** The metrics are null if the task's executor was lost. */
  record TaskEnd(
      @JsonProperty(value = "Stage ID", required = true) int stage,
      @JsonProperty("Task Type") @JsonSetter(nulls = Nulls.FAIL) String type,
      @JsonProperty("Task End Reason") @JsonSetter(nulls = Nulls.FAIL) Reason reason,
      @JsonProperty("Task Info") @JsonSetter(nulls = Nulls.FAIL) Attempt attempt,
      @JsonProperty("Task Metrics") Metrics metrics)
      implements Event {
    public boolean isMap() {
      return type.equals("ShuffleMapTask");
    }

    public boolean succeeded() {
      return "Success".equals(reason.name);
    }
  }

  /** Why a task ended. */
  record Reason(@JsonProperty("Reason") String name) {}

  /** The partition is null before Spark 3.3, and the metrics are if the log lists none. */
  record Attempt(
      @JsonProperty("Partition ID") Integer partition,
      @JsonProperty("Executor ID") @JsonSetter(nulls = Nulls.FAIL) String executor,
      @JsonProperty("Finish Time") long time,
      @JsonProperty("Accumulables") SqlMetrics sql) {}

  /** One attempt's own. The input is null if the log has none. */
  record Metrics(
      @JsonProperty("Executor Run Time") long runMillis,
      @JsonProperty("Executor CPU Time") long cpuNanos,
      @JsonProperty("JVM GC Time") long gcMillis,
      @JsonProperty("Input Metrics") Input input,
      @JsonProperty("Disk Bytes Spilled") long spilledBytes,
      @JsonProperty("Shuffle Read Metrics") @JsonSetter(nulls = Nulls.FAIL) Read read,
      @JsonProperty("Shuffle Write Metrics") @JsonSetter(nulls = Nulls.FAIL) Write write) {}

  /** What a task's scans read. */
  record Input(@JsonProperty("Records Read") long records) {}

  /** Of all the shuffles that a task read. */
  record Read(
      @JsonProperty("Fetch Wait Time") long waitMillis,
      @JsonProperty("Remote Blocks Fetched") long remoteBlocks,
      @JsonProperty("Local Blocks Fetched") long localBlocks,
      @JsonProperty("Remote Bytes Read") long remoteBytes,
      @JsonProperty("Local Bytes Read") long localBytes) {}

  /** Its time is in nanoseconds, unlike the others. */
  record Write(
      @JsonProperty("Shuffle Write Time") long nanos,
      @JsonProperty("Shuffle Bytes Written") long bytes) {}
}
