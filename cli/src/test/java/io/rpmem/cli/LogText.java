package io.rpmem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Makes the lines of an event log, for cases that are hard to get from a real Spark. */
final class LogText {
  private final StringBuilder text = new StringBuilder();

  LogText start(String name, long time) {
    return add(
        "ApplicationStart",
        "'App Name':'%s','App ID':'app-%d','Timestamp':%2$d".formatted(name, time));
  }

  LogText end(long time) {
    return add("ApplicationEnd", "'Timestamp':" + time);
  }

  /** The numbers are each stage's id and its RDD's, in turn. */
  LogText job(int id, int... stagesAndRdds) {
    List<String> stages = new ArrayList<>();
    for (int i = 0; i < stagesAndRdds.length; i += 2) {
      stages.add(
          "{'Stage ID':%d,'Stage Name':'stage %1$d','RDD Info':[{'RDD ID':%d}]}"
              .formatted(stagesAndRdds[i], stagesAndRdds[i + 1]));
    }
    return add("JobStart", "'Job ID':" + id + ",'Stage Infos':" + stages);
  }

  LogText endJob(int id) {
    return add("JobEnd", "'Job ID':" + id);
  }

  /** Runs for a second, and writes for a tenth of it. */
  LogText map(int stage, int partition, String executor, long bytes, String reason) {
    return add(
        "TaskEnd",
        "'Stage ID':"
            + stage
            + ",'Task Type':'ShuffleMapTask','Task End Reason':{'Reason':'"
            + reason
            + "'},'Task Info':{'Partition ID':"
            + partition
            + ",'Executor ID':'"
            + executor
            + "'},'Task Metrics':{'Executor Run Time':1000,'Shuffle Read Metrics':{},"
            + "'Shuffle Write Metrics':{'Shuffle Write Time':100000000,'Shuffle Bytes Written':"
            + bytes
            + "}}");
  }

  /** Runs for ten seconds. The accumulators are each one's name and update, in turn. */
  LogText task(int stage, String metadata, Object... namesAndUpdates) {
    List<String> accumulators = new ArrayList<>();
    for (int i = 0; i < namesAndUpdates.length; i += 2) {
      accumulators.add(
          "{'ID':1,'Name':'%s','Update':'%s','Value':[{'a':[]}],'Metadata':'%s'}"
              .formatted(namesAndUpdates[i], namesAndUpdates[i + 1], metadata));
    }
    return add(
        "TaskEnd",
        "'Stage ID':"
            + stage
            + ",'Task Type':'ResultTask','Task End Reason':{'Reason':'Success'},"
            + "'Task Info':{'Executor ID':'1','Accumulables':"
            + accumulators
            + "},'Task Metrics':{'Executor Run Time':10000,'Shuffle Read Metrics':{},"
            + "'Shuffle Write Metrics':{}}");
  }

  /** A whole query of one task, which runs for a second and is on the CPU for a tenth of it. */
  LogText scan(int id, String format, String location) {
    String query =
        "{'Event':'org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart','executionId':%d,"
            + "'sparkPlanInfo':{'children':[{'metadata':{'Location':'Index%s','Format':'%s'}}]}}";
    return line(query.formatted(id, location, format).replace('\'', '"'))
        .add(
            "JobStart",
            "'Job ID':%d,'Stage Infos':[{'Stage ID':%1$d,'RDD Info':[]}],'Properties':{'spark.sql.execution.id':'%1$d'}"
                .formatted(id))
        .add(
            "TaskEnd",
            "'Stage ID':"
                + id
                + ",'Task Type':'ResultTask','Task End Reason':{'Reason':'Success'},'Task"
                + " Info':{'Executor ID':'1'},'Task Metrics':{'Executor Run Time':1000,'Executor"
                + " CPU Time':100000000,'Input Metrics':{'Records Read':1},'Shuffle Read"
                + " Metrics':{},'Shuffle Write Metrics':{}}")
        .endJob(id);
  }

  /** A whole job of one map, on an RDD of its own. */
  LogText shuffle(int id, long bytes) {
    return job(id, id, id).map(id, 0, "1", bytes, "Success").endJob(id);
  }

  LogText add(String event, String fields) {
    return line(("{'Event':'SparkListener" + event + "'," + fields + "}").replace('\'', '"'));
  }

  LogText line(String line) {
    text.append(line).append('\n');
    return this;
  }

  byte[] bytes() {
    return text.toString().getBytes(UTF_8);
  }

  Path write(Path file) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.write(file, bytes());
  }
}
