package org.apache.spark.sql.rpmem.input;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.shuffle.rpmem.compat.ScalaSeqs;
import org.apache.spark.shuffle.rpmem.settings.InputCacheSettings;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.rpmem.command.Statement;
import org.apache.spark.sql.rpmem.command.StatementText;

/** Parses and runs {@code WARM INPUT CACHE} and {@code DROP INPUT CACHE}. */
public final class InputCacheStatements {
  /** A local property of the jobs that warm the cache. */
  static final String WARMING = "rpmem.inputCache.warming";

  private InputCacheStatements() {}

  public static Optional<Statement> parse(StatementText text) {
    if (text.begins("WARM INPUT CACHE", "FOR table, or WARM INPUT CACHE AS query")) {
      if (text.accept("AS")) {
        String query = text.rest();
        return Optional.of(session -> warm(session, session.sql(query)));
      }
      text.expect("FOR");
      String table = text.table();
      return Optional.of(session -> warm(session, session.table(table)));
    } else if (text.begins("DROP INPUT CACHE", "[FOR table]")) {
      Optional<String> table = text.accept("FOR") ? Optional.of(text.table()) : Optional.empty();
      return Optional.of(session -> drop(session, table));
    }
    return Optional.empty();
  }

  private static List<Row> warm(SparkSession session, Dataset<Row> rows) {
    if (!new InputCacheSettings(session.sessionState().conf()).isEnabled()) {
      throw new IllegalStateException(
          "The input cache is off. Run: SET %s=true".formatted(InputCacheSettings.ENABLED));
    } else if (tables(rows).stream()
        .noneMatch(new InputCacheSettings(session.sessionState().conf())::covers)) {
      throw new IllegalArgumentException(
          "This reads no table of Parquet, ORC, Delta or Iceberg that %s and %s choose."
              .formatted(InputCacheSettings.INCLUDE, InputCacheSettings.EXCLUDE));
    }
    session.sparkContext().setLocalProperty(WARMING, "true");
    try {
      // Delta refuses a write to the noop format from a table with deletion vectors.
      rows.queryExecution().toRdd().count();
    } finally {
      session.sparkContext().setLocalProperty(WARMING, null);
    }
    return List.of();
  }

  private static List<Row> drop(SparkSession session, Optional<String> table) throws IOException {
    InputCacheDriver driver = InputCacheDriver.of(session);
    CacheAccess access = driver.access(new InputCacheSettings(session.sessionState().conf()));
    List<String> paths =
        table.isEmpty()
            ? List.of("")
            : tables(session.table(table.get())).stream().map(Path::toString).toList();
    if (paths.isEmpty()) {
      throw new IllegalArgumentException(
          table.get() + " is no table of Parquet, ORC, Delta or Iceberg, so none of it is cached.");
    }
    for (String path : paths) {
      driver.drop(access, path);
    }
    return List.of();
  }

  private static List<Path> tables(Dataset<Row> rows) {
    return ScalaSeqs.<SparkPlan>get(rows.queryExecution().sparkPlan(), "collectLeaves").stream()
        .flatMap(leaf -> InputCacheRule.tableOf(leaf).stream())
        .distinct()
        .toList();
  }
}
