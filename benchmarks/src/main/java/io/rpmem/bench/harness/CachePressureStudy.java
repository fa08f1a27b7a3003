package io.rpmem.bench.harness;

import io.rpmem.bench.harness.RemoteTables.Run;
import io.rpmem.bench.job.SqlScript;
import io.rpmem.bench.report.Results;
import io.rpmem.bench.report.Side;
import io.rpmem.bench.report.Spread;
import io.rpmem.bench.report.Table;
import io.rpmem.testkit.S3Server;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.math3.distribution.ZipfDistribution;
import org.apache.commons.math3.random.Well19937c;

/** Sixteen tables of 32 MB on S3, and an input cache of half their size. */
public record CachePressureStudy(Cluster cluster, Results results, int repeats) {
  private static final int TABLES = 16;
  private static final int HOT_TABLES = 4;
  private static final int QUERIES = 30;
  private static final String SESSION = "S3";

  public void run() throws IOException {
    try (var tables = new RemoteTables(cluster);
        var stock = tables.start(Side.STOCK, Map.of());
        var ours = tables.start(Side.OURS, Map.of(LocalPool.PREFIX + "pool.size", "256m"))) {
      List<String> views = new ArrayList<>();
      for (int table = 0; table < TABLES; table++) {
        tables.create(
            stock,
            "t" + table,
            "",
            "SELECT xxhash64(id, %1$d) AS a, xxhash64(%1$d, id) AS b FROM range(0, 2097152, 1, 2)"
                .formatted(table));
        views.add(RemoteTables.view("t" + table, S3Server.BUCKET, "t" + table));
      }
      views.add(RemoteTables.CACHE_ON);
      for (BenchApplication application : List.of(stock, ours)) {
        tables.prepare(application, SqlScript.of("views", SESSION, views));
        tables.prepare(application, scans("all tables", tables, IntStream.range(0, TABLES)));
        tables.prepare(application, skewed(tables, 0));
      }
      List<Run> stockRuns = new ArrayList<>();
      List<Run> ourRuns = new ArrayList<>();
      for (int round = 1; round <= repeats; round++) {
        stockRuns.add(tables.run(stock, skewed(tables, round), "run " + round));
        ourRuns.add(tables.run(ours, skewed(tables, round), "run " + round));
      }
      Table table =
          RemoteTables.table(
              "Data twice the cache (%s; %s)"
                  .formatted(RemoteTables.LINK, ourRuns.get(0).sample().executors().store()));
      RemoteTables.addRow(table, "Skewed use, stock Spark", stockRuns, stockRuns, "");
      RemoteTables.addRow(
          table,
          "Skewed use",
          ourRuns,
          stockRuns,
          Table.verdict("1.66x", RemoteTables.ratio(stockRuns, ourRuns) >= 1.66));
      scanBetween(table, tables, ours);
      results.put(table);
    }
  }

  private void scanBetween(Table table, RemoteTables tables, BenchApplication ours) {
    SqlScript hot = scans("hot tables", tables, IntStream.range(0, HOT_TABLES));
    List<Run> cold = new ArrayList<>();
    List<Run> after = new ArrayList<>();
    for (int round = 0; round < repeats; round++) {
      tables.prepare(ours, SqlScript.of("drop", SESSION, List.of("DROP INPUT CACHE")));
      cold.add(tables.run(ours, hot, "cold"));
      tables.prepare(ours, scans("the other tables", tables, IntStream.range(HOT_TABLES, TABLES)));
      after.add(tables.run(ours, hot, "after the scan"));
    }
    double kept =
        1
            - Spread.of(after, run -> run.traffic().repliedBytes()).max()
                / cold.get(0).traffic().repliedBytes();
    RemoteTables.addRow(table, "Hot tables, cold", cold, cold, "");
    RemoteTables.addRow(
        table,
        "The same after a large scan",
        after,
        cold,
        Table.verdict("%.0f%% kept, of 90%%".formatted(100 * kept), kept >= 0.9));
  }

  /** By Zipf's law, and the tables that are used most are not those that were read first. */
  private static SqlScript skewed(RemoteTables tables, int seed) {
    var ranks = new ZipfDistribution(new Well19937c(seed), TABLES, 1);
    return scans(
        "skewed queries", tables, IntStream.of(ranks.sample(QUERIES)).map(rank -> TABLES - rank));
  }

  private static SqlScript scans(String title, RemoteTables tables, IntStream numbers) {
    return new SqlScript(
        title,
        SESSION,
        numbers
            .mapToObj(
                n ->
                    new SqlScript.Step(
                        "SELECT bit_xor(a), bit_xor(b) FROM t" + n,
                        tables.local.resolve("answer" + n).toString()))
            .toList());
  }
}
