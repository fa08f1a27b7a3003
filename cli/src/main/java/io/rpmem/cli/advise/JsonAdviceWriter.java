package io.rpmem.cli.advise;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The advice as JSON. Each job is written as it ends, so none is kept. */
final class JsonAdviceWriter implements AdviceWriter {
  private interface Step {
    void write() throws IOException;
  }

  private final JsonGenerator json;
  private boolean inApplication;

  JsonAdviceWriter(Writer out) throws IOException {
    json = new JsonFactory().createGenerator(out).useDefaultPrettyPrinter();
    json.writeStartObject();
    json.writeArrayFieldStart("applications");
  }

  @Override
  public void add(JobCost job) {
    inJobs(
        () -> {
          json.writeStartObject();
          json.writeNumberField("id", job.id());
          json.writeStringField("name", job.name());
          json.writeBooleanField("ended", job.ended());
          json.writeNumberField("millis", job.millis());
          write(job.work(), job.held());
          json.writeEndObject();
        });
  }

  @Override
  public void add(ApplicationCost application) {
    inJobs(
        () -> {
          json.writeEndArray();
          json.writeStringField("log", application.log().path().toString());
          json.writeStringField("id", application.id());
          json.writeStringField("attempt", application.attempt());
          json.writeStringField("name", application.name());
          json.writeStringField("sparkVersion", application.sparkVersion());
          json.writeStringField("shuffleManager", application.shuffleManager());
          json.writeStringField("state", application.state());
          json.writeBooleanField("compacted", application.log().compacted());
          json.writeNumberField("millis", application.end() - application.start());
          write(application.work(), application.held());
          json.writeEndObject();
          inApplication = false;
        });
  }

  @Override
  public void finish(List<ApplicationCost> all, Map<Path, String> problems) {
    unchecked(
        () -> {
          json.writeEndArray();
          json.writeObjectFieldStart("total");
          write(ApplicationCost.totalWork(all), ApplicationCost.heldTogether(all));
          json.writeEndObject();
          json.writeArrayFieldStart("problems");
          for (Map.Entry<Path, String> problem : problems.entrySet()) {
            json.writeStartObject();
            json.writeStringField("path", problem.getKey().toString());
            json.writeStringField("problem", problem.getValue());
            json.writeEndObject();
          }
          json.writeEndArray();
          json.writeEndObject();
          json.writeRaw('\n');
          json.flush();
        });
  }

  private void write(TaskTotals work, Footprint held) throws IOException {
    json.writeNumberField("tasks", work.tasks());
    json.writeNumberField("taskMillis", work.taskMillis());
    json.writeNumberField("countedMillis", Math.round(work.countedMillis()));
    json.writeNumberField("atMostMillis", work.atMostMillis());
    json.writeNumberField("countedShare", Math.round(1e4 * work.countedShare()) / 1e4);
    json.writeNumberField("atMostShare", Math.round(1e4 * work.atMostShare()) / 1e4);
    json.writeNumberField("sqlMillis", work.sqlMillis());
    json.writeNumberField("sqlSavedMillis", Math.round(work.sqlSavedMillis()));
    if (work.sqlGain().isPresent()) {
      json.writeNumberField("sqlGain", Math.round(100 * work.sqlGain().getAsDouble()) / 100.0);
    }
    json.writeNumberField("rescanWaitMillis", Math.round(work.rescanWaitMillis()));
    json.writeNumberField("writtenBytes", work.writtenBytes());
    json.writeNumberField("readBytes", work.readBytes());
    json.writeNumberField("readBlocks", work.readBlocks());
    json.writeNumberField("spilledBytes", work.spilledBytes());
    json.writeNumberField("heldBytes", held.bytes());
    json.writeNumberField("poolBytes", held.poolBytes());
    json.writeNumberField("executorPoolBytes", held.executorPoolBytes());
  }

  private void inJobs(Step step) {
    unchecked(
        () -> {
          if (!inApplication) {
            inApplication = true;
            json.writeStartObject();
            json.writeArrayFieldStart("jobs");
          }
          step.write();
        });
  }

  private static void unchecked(Step step) {
    try {
      step.write();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
