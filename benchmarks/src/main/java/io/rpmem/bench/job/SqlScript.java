package io.rpmem.bench.job;

import io.rpmem.bench.tpc.Answer;
import io.rpmem.bench.tpc.Query;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/**
 * Runs statements in turn, in a session that lasts as long as the application.
 *
 * @param session names the session, which keeps its views and settings. "" is the first one.
 */
public record SqlScript(String title, String session, List<Step> steps) implements Job {
  private static final Map<String, SparkSession> SESSIONS = new HashMap<>();

  /** {@code answerFile} is "" for a statement that is no query. */
  public record Step(String sql, String answerFile) {}

  public static SqlScript of(String title, String session, List<String> statements) {
    return new SqlScript(
        title, session, statements.stream().map(sql -> new Step(sql, "")).toList());
  }

  /** The same, with that statement before each step. */
  public SqlScript eachAfter(String sql) {
    return new SqlScript(
        title,
        session,
        steps.stream().flatMap(step -> Stream.of(new Step(sql, ""), step)).toList());
  }

  @Override
  public String describe() {
    return session.isEmpty() ? title : title + ", " + session;
  }

  @Override
  public Run prepare(SparkSession first) throws IOException {
    SparkSession spark =
        session.isEmpty() ? first : SESSIONS.computeIfAbsent(session, name -> first.newSession());
    List<Run> runs = new ArrayList<>();
    for (Step step : steps) {
      if (step.answerFile.isEmpty()) {
        runs.add(() -> spark.sql(step.sql));
      } else {
        var query = new Query(title, step.sql);
        String sql = query.withTiesBroken(spark.sql(step.sql).columns().length);
        var expected = new ExpectedAnswer(Path.of(step.answerFile));
        runs.add(
            () -> expected.check(Answer.of(spark.sql(sql).collectAsList(), query.isOrdered())));
      }
    }
    return () -> {
      for (Run run : runs) {
        run.execute();
      }
    };
  }
}
