package io.rpmem.bench.job;

import io.rpmem.bench.tpc.Answer;
import io.rpmem.bench.tpc.Query;
import io.rpmem.bench.tpc.Suite;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.package$;
import org.apache.spark.sql.SparkSession;

/**
 * Runs a TPC-DS or TPC-H query, and compares its rows with those that stock Spark gave.
 *
 * @param cache the folder that keeps the tables and stock Spark's answers
 * @param reference true on stock Spark, whose answer is kept if there is none yet
 */
public record TpcQuery(Suite suite, String name, double scale, String cache, boolean reference)
    implements Job {
  @Override
  public String describe() {
    return name + " at scale " + scaleText();
  }

  /** Where stock Spark's answer is kept. */
  public Path answerFile() {
    return folder().resolve("answers-" + package$.MODULE$.SPARK_VERSION()).resolve(name + ".json");
  }

  /** Has a folder for each table, once a query has needed it. */
  public Path tables() {
    return folder().resolve("tables");
  }

  @Override
  public Run prepare(SparkSession spark) throws IOException {
    if (!Files.exists(answerFile()) && !reference) {
      throw new IllegalArgumentException(
          "stock Spark's answer to " + describe() + " is not known yet. Run both sides once.");
    }
    Query query = Query.named(suite, name);
    suite.tables(scale).stream()
        .filter(query::reads)
        .forEach(table -> table.register(spark, tables()));
    String sql = query.withTiesBroken(spark.sql(query.sql()).columns().length);
    var expected = new ExpectedAnswer(answerFile());
    return () -> expected.check(Answer.of(spark.sql(sql).collectAsList(), query.isOrdered()));
  }

  private Path folder() {
    return Path.of(cache, suite.folder() + "-" + scaleText());
  }

  private String scaleText() {
    return BigDecimal.valueOf(scale).stripTrailingZeros().toPlainString();
  }
}
