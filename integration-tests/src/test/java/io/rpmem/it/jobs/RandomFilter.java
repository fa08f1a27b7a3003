package io.rpmem.it.jobs;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A table of awkward values, each in a few of its files, and seeded filters over it. */
public final class RandomFilter {
  public static final int FILES = 12;

  private static final String LONG_TEXT = "x".repeat(255);

  private static final Map<String, List<String>> VALUES =
      new TreeMap<>(
          Map.of(
              "i", List.of("-2147483648", "-1", "0", "1", "2", "256", "2147483647"),
              "d",
                  List.of(
                      "double('NaN')",
                      "double('-0.0')",
                      "0d",
                      "double('Inf')",
                      "double('-Inf')",
                      "-1.5d",
                      "1e-300d"),
              "f", List.of("float('NaN')", "float('-0.0')", "0f", "0.1f", "-0.1f"),
              "m",
                  List.of(
                      "-1e30BD", "-0.01BD", "0BD", "0.01BD", "184467440737095516.16BD", "1e30BD"),
              "s",
                  List.of(
                      "''",
                      "'a'",
                      "'a '",
                      "'A'",
                      "'ab'",
                      "'\u00e9'",
                      "'" + LONG_TEXT + "a'",
                      "'" + LONG_TEXT + "ab'",
                      "'" + LONG_TEXT + "ac'"),
              "c", List.of("'a'", "'A'", "'b'", "'\u00c4'", "'\u00e4'", "'Z'"),
              "t",
                  List.of(
                      "timestamp'1969-12-31 23:59:59.5'",
                      "timestamp'2020-02-29'",
                      "timestamp'9999-01-01'"),
              "b", List.of("true", "false")));

  private final Random random;
  private final boolean listsNull;

  /** Stock Spark fails on ORC files if the list of an IN has a NULL. */
  public RandomFilter(long seed, boolean listsNull) {
    this.listsNull = listsNull;
    random = new Random(seed);
  }

  /** The column {@code c} gets a collation if there are any. */
  public String rows(int firstId, int files, boolean collates) {
    List<String> rows = new ArrayList<>();
    for (int id = firstId; id < firstId + 2 * files; id++) {
      rows.add(
          VALUES.keySet().stream()
              .map(column -> random.nextInt(8) == 0 ? "NULL" : value(column))
              .collect(Collectors.joining(", ", "(" + id + ", ", ")")));
    }
    return "SELECT /*+ REPARTITION(%d) */ id, b, %s AS c, d, f, int(i) AS i, CAST(m AS DECIMAL(38, 2)) AS m, s, t FROM VALUES %s AS v(id, %s)"
        .formatted(
            files,
            collates ? "c COLLATE UTF8_LCASE" : "c",
            String.join(", ", rows),
            String.join(", ", VALUES.keySet()));
  }

  /** A union of that many scans, each of which gives its number and its rows' ids. */
  public String query(String table, int filters) {
    return IntStream.range(0, filters)
        .mapToObj(number -> "SELECT %d, id FROM %s WHERE %s".formatted(number, table, filter(2)))
        .collect(Collectors.joining(" UNION ALL "));
  }

  private String filter(int depth) {
    String column = pick(List.copyOf(VALUES.keySet()));
    return switch (random.nextInt(depth > 0 ? 10 : 7)) {
      case 0 -> column + pick(List.of(" IS NULL", " <=> NULL", " IS NOT NULL"));
      case 1 ->
          "%s IN (%s, %s%s)"
              .formatted(column, value(column), value(column), listsNull ? ", NULL" : "");
      case 2 -> "%s BETWEEN %s AND %s".formatted(column, value(column), value(column));
      case 3 -> value(column) + pick(List.of(" < ", " <= ", " > ", " >= ")) + column;
      case 4 -> "NOT " + column + " = " + value(column);
      case 5, 6 ->
          column
              + pick(List.of(" = ", " = ", " <=> ", " < ", " <= ", " > ", " >= "))
              + value(column);
      default -> "(" + filter(depth - 1) + pick(List.of(" AND ", " OR ")) + filter(depth - 1) + ")";
    };
  }

  private String value(String column) {
    return pick(VALUES.get(column));
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
