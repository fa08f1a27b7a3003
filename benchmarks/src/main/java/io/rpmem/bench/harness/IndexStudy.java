package io.rpmem.bench.harness;

import io.rpmem.bench.harness.RemoteTables.Run;
import io.rpmem.bench.job.SqlScript;
import io.rpmem.bench.report.Results;
import io.rpmem.bench.report.Side;
import io.rpmem.bench.report.Table;
import io.rpmem.testkit.S3Server;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A look-up of one key among ten million, which lie at random in 500 files on S3. */
public record IndexStudy(Cluster cluster, Results results, int repeats) {
  private static final String ROWS =
      "SELECT xxhash64(id) AS key, id, hex(xxhash64(id, 1)) AS text FROM range(0, 10000000, 1,"
          + " 500)";
  private static final String BLOOM =
      "OPTIONS ('parquet.bloom.filter.enabled#key' 'true', 'parquet.bloom.filter.expected.ndv#key'"
          + " '20000')";
  private static final String SESSION = "S3";

  public void run() throws IOException {
    try (var tables = new RemoteTables(cluster);
        var stock = tables.start(Side.STOCK, Map.of());
        var ours = tables.start(Side.OURS, Map.of())) {
      tables.create(stock, "plain", "", ROWS);
      tables.create(stock, "bloom", BLOOM, ROWS);
      List<String> views =
          Stream.of("plain", "bloom")
              .map(name -> RemoteTables.view(name, S3Server.BUCKET, name))
              .toList();
      tables.prepare(stock, SqlScript.of("views", SESSION, views));
      tables.prepare(ours, SqlScript.of("views", SESSION, views));
      Run build =
          tables.run(
              ours,
              SqlScript.of("the index", SESSION, List.of("CREATE OINDEX by_key ON plain (key)")),
              "building");
      List<Run> plain = new ArrayList<>();
      List<Run> bloom = new ArrayList<>();
      List<Run> indexed = new ArrayList<>();
      tables.prepare(stock, point(tables, "bloom", 0));
      tables.prepare(ours, point(tables, "plain", 0));
      for (int round = 1; round <= repeats; round++) {
        plain.add(tables.run(stock, point(tables, "plain", round), "run " + round));
        bloom.add(tables.run(stock, point(tables, "bloom", round), "run " + round));
        indexed.add(tables.run(ours, point(tables, "plain", round), "run " + round));
      }
      Table table =
          RemoteTables.table("A point query on 500 files (%s)".formatted(RemoteTables.LINK));
      RemoteTables.addRow(table, "Stock Spark", plain, plain, "");
      RemoteTables.addRow(table, "With Parquet's bloom filters", bloom, plain, "");
      RemoteTables.addRow(
          table,
          "With a BTREE, and no input cache",
          indexed,
          plain,
          Table.verdict(
              "10x, and ahead of bloom filters",
              RemoteTables.ratio(plain, indexed) >= 10 && RemoteTables.ratio(bloom, indexed) > 1));
      RemoteTables.addRow(table, "Building it", List.of(build), plain, "");
      results.put(table);
    }
  }

  /** Each round has another key, so that no look-up is remembered. */
  private static SqlScript point(RemoteTables tables, String table, int round) {
    String sql =
        "SELECT * FROM %s WHERE key = xxhash64(%dL)"
            .formatted(table, round * 1_234_567 % 10_000_000);
    return new SqlScript(
        "a key of " + table,
        SESSION,
        List.of(new SqlScript.Step(sql, tables.local.resolve("answer" + round).toString())));
  }
}
