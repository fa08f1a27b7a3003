package io.rpmem.bench.tpcds;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One TPC-DS query, in the wording of Spark's own tests. */
public record Query(String name, String sql) {
  private static final Set<Integer> IN_TWO_PARTS = Set.of(14, 23, 24, 39);

  /** The names of all 103 queries. */
  public static final List<String> NAMES =
      IntStream.rangeClosed(1, 99)
          .boxed()
          .flatMap(
              n ->
                  IN_TWO_PARTS.contains(n)
                      ? Stream.of("q" + n + "a", "q" + n + "b")
                      : Stream.of("q" + n))
          .toList();

  private static final Pattern ORDER_BY = Pattern.compile("(?i)\\bORDER\\s+BY\\b");
  private static final Pattern TAIL = Pattern.compile("(?i)(\\bLIMIT\\s+\\d+)?[\\s;]*\\z");

  public static Query named(String name) {
    if (!NAMES.contains(name)) {
      throw new IllegalArgumentException(
          "'" + name + "' is not a TPC-DS query. They are named q1 to q99, q14a, q14b and so on.");
    }
    try (InputStream in = Query.class.getResourceAsStream("/tpcds/" + name + ".sql")) {
      return new Query(name, new String(in.readAllBytes(), UTF_8).replaceAll("--.*", ""));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Whether the outermost SELECT has an ORDER BY. */
  public boolean isOrdered() {
    return ORDER_BY.matcher(sql).results().anyMatch(match -> depthAt(match.start()) == 0);
  }

  /**
   * Adds every output column to the end of the outermost ORDER BY. Rows that tie could otherwise
   * come in any order, and LIMIT could keep any of them, so that two right answers would differ.
   */
  public String withTiesBroken(int columns) {
    Matcher tail = TAIL.matcher(sql);
    if (!isOrdered() || !tail.find()) {
      return sql;
    }
    String ordinals =
        IntStream.rangeClosed(1, columns).mapToObj(i -> ", " + i).collect(Collectors.joining());
    return sql.substring(0, tail.start()) + ordinals + " " + tail.group();
  }

  private int depthAt(int end) {
    return sql.substring(0, end).chars().map(c -> c == '(' ? 1 : c == ')' ? -1 : 0).sum();
  }
}
