package io.rpmem.bench.harness;

import io.rpmem.bench.harness.RemoteTables.Run;
import io.rpmem.bench.job.AlluxioS3FileSystem;
import io.rpmem.bench.job.Job;
import io.rpmem.bench.job.SqlScript;
import io.rpmem.bench.job.TpcQuery;
import io.rpmem.bench.report.Results;
import io.rpmem.bench.report.Side;
import io.rpmem.bench.report.Table;
import io.rpmem.bench.tpc.GeneratedTable;
import io.rpmem.bench.tpc.Query;
import io.rpmem.bench.tpc.Suite;
import io.rpmem.testkit.S3Server;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** Nine TPC-DS queries that mostly scan, with their tables on S3. */
public record InputCacheStudy(Cluster cluster, Results results, int repeats, String cache) {
  /** Those that Intel measured its cache with. */
  private static final List<String> QUERIES =
      List.of("q19", "q42", "q43", "q52", "q55", "q63", "q68", "q73", "q98");

  private static final String FACTS = "store_sales";
  private static final String POOL_SIZE = "256m";

  /** How the largest table is stored. */
  public enum Layout {
    FOUR_FILES(FACTS, "store_sales in four files", 3),
    BY_DAY("store_sales_by_day", "store_sales partitioned by day", 1);

    final String folder;
    final String title;
    final int warmUps;

    Layout(String folder, String title, int warmUps) {
      this.folder = folder;
      this.title = title;
      this.warmUps = warmUps;
    }
  }

  public void scans(Layout layout) throws IOException {
    Map<String, List<Run>> runs = new HashMap<>();
    SqlScript queries = queries("S3");
    try (var tables = new RemoteTables(cluster);
        var ours = tables.start(Side.OURS, Map.of(LocalPool.PREFIX + "pool.size", POOL_SIZE))) {
      try (var stock = tables.start(Side.STOCK, Map.of())) {
        generate(tables, stock, layout);
        SqlScript cold = queries.eachAfter("DROP INPUT CACHE");
        warmUp(tables, stock, views(layout, "S3", S3Server.BUCKET), queries, layout.warmUps);
        warmUp(
            tables,
            ours,
            views(layout, "S3", S3Server.BUCKET, RemoteTables.CACHE_ON),
            cold,
            layout.warmUps);
        for (int round = 0; round < repeats; round++) {
          measure(runs, "stock", tables, stock, queries);
          measure(runs, "cold", tables, ours, cold);
        }
      }
      try (var alluxio = startAlluxio(tables)) {
        warmUp(tables, ours, views(layout, "tmpfs", "file:" + tables.local), queries("tmpfs"), 1);
        tables.prepare(ours, queries);
        warmUp(tables, alluxio, views(layout, "S3", S3Server.BUCKET), queries, layout.warmUps + 1);
        for (int round = 0; round < repeats; round++) {
          measure(runs, "warm", tables, ours, queries);
          measure(runs, "tmpfs", tables, ours, queries("tmpfs"));
          measure(runs, "Alluxio", tables, alluxio, queries);
        }
      }
    }
    results.put(table(layout, runs::get));
  }

  private static void warmUp(
      RemoteTables tables, BenchApplication application, Job views, Job job, int rounds) {
    tables.prepare(application, views);
    for (int round = 0; round < rounds; round++) {
      tables.prepare(application, job);
    }
  }

  private BenchApplication startAlluxio(RemoteTables tables) throws IOException {
    String prefix = "spark.hadoop.alluxio.user.client.cache.";
    Map<String, String> settings =
        Map.of(
            "spark.hadoop.fs.s3a.impl",
            AlluxioS3FileSystem.class.getName(),
            prefix + "enabled",
            "true",
            prefix + "size",
            POOL_SIZE,
            prefix + "dirs",
            cluster.newTmpfsFolder().toString(),
            prefix + "identifier.include.mtime",
            "true");
    return tables.start(Side.STOCK, settings, System.getenv("RPMEM_ALLUXIO_JAR"));
  }

  private static Table table(Layout layout, Function<String, List<Run>> runs) {
    List<Run> stock = runs.apply("stock");
    List<Run> warm = runs.apply("warm");
    List<Run> cold = runs.apply("cold");
    Table table =
        RemoteTables.table(
            "Nine queries, %s (%s; %s)"
                .formatted(
                    layout.title, RemoteTables.LINK, warm.get(0).sample().executors().store()));
    RemoteTables.addRow(table, "Stock Spark", stock, stock, "");
    RemoteTables.addRow(
        table,
        "Cold",
        cold,
        stock,
        Table.verdict("at most 5% slower", RemoteTables.ratio(cold, stock) <= 1.05));
    RemoteTables.addRow(
        table, "Warm", warm, stock, Table.verdict("4x", RemoteTables.ratio(stock, warm) >= 4));
    RemoteTables.addRow(
        table,
        "Files on tmpfs",
        runs.apply("tmpfs"),
        stock,
        Table.verdict("warm within 15%", RemoteTables.ratio(warm, runs.apply("tmpfs")) <= 1.15));
    RemoteTables.addRow(
        table,
        "Alluxio, warm",
        runs.apply("Alluxio"),
        stock,
        Table.verdict("ours faster", RemoteTables.ratio(runs.apply("Alluxio"), warm) > 1));
    return table;
  }

  /** Two applications in turn, with one name and token, on a node daemon. */
  public void secondApplication() throws IOException {
    try (var tables = new RemoteTables(cluster);
        var daemon = new LocalPool(cluster, 1, 1L << 30)) {
      try (var stock = tables.start(Side.STOCK, Map.of())) {
        generate(tables, stock, Layout.FOUR_FILES);
      }
      Map<String, String> conf = daemon.conf("node", 1);
      conf.put("spark.rpmem.inputCache.name", "bench");
      conf.put("spark.rpmem.inputCache.token", UUID.randomUUID().toString());
      List<Run> runs = new ArrayList<>();
      while (runs.size() < 2) {
        try (var application = tables.start(Side.OURS, conf)) {
          tables.prepare(
              application, views(Layout.FOUR_FILES, "S3", S3Server.BUCKET, RemoteTables.CACHE_ON));
          runs.add(tables.run(application, queries("S3"), "first job"));
        }
      }
      Table table =
          RemoteTables.table(
              "Nine queries in new applications, under node (%s)"
                  .formatted(runs.get(0).sample().executors().store()));
      RemoteTables.addRow(table, "The first", runs.subList(0, 1), runs.subList(0, 1), "");
      RemoteTables.addRow(
          table,
          "The second",
          runs.subList(1, 2),
          runs.subList(0, 1),
          Table.verdict("reads no data", runs.get(1).traffic().reads() == 0));
      results.put(table);
    }
  }

  private void generate(RemoteTables tables, BenchApplication stock, Layout layout)
      throws IOException {
    for (String name : QUERIES) {
      if (!Files.exists(reference(name).answerFile())) {
        stock.run(reference(name), "reference");
      }
    }
    for (String table : tableNames()) {
      FileUtils.copyDirectory(
          reference("").tables().resolve(table).toFile(), tables.local.resolve(table).toFile());
      tables.upload(table);
    }
    if (layout == Layout.BY_DAY) {
      tables.create(
          stock,
          layout.folder,
          "PARTITIONED BY (ss_sold_date_sk)",
          "SELECT /*+ REPARTITION(ss_sold_date_sk) */ * FROM parquet.`%s`"
              .formatted(tables.local.resolve(FACTS)));
    }
  }

  private static void measure(
      Map<String, List<Run>> runs,
      String trial,
      RemoteTables tables,
      BenchApplication application,
      Job job) {
    runs.computeIfAbsent(trial, absent -> new ArrayList<>())
        .add(tables.run(application, job, trial));
  }

  private static SqlScript views(Layout layout, String place, String root, String... more) {
    Stream<String> views =
        tableNames().stream()
            .map(
                table ->
                    RemoteTables.view(table, root, table.equals(FACTS) ? layout.folder : table));
    return SqlScript.of("views", place, Stream.concat(views, Stream.of(more)).toList());
  }

  private SqlScript queries(String session) {
    return new SqlScript(
        "nine queries",
        session,
        QUERIES.stream()
            .map(
                name ->
                    new SqlScript.Step(
                        Query.named(Suite.TPCDS, name).sql(),
                        reference(name).answerFile().toString()))
            .toList());
  }

  private static List<String> tableNames() {
    return Suite.TPCDS.tables(1).stream()
        .filter(
            table -> QUERIES.stream().anyMatch(name -> Query.named(Suite.TPCDS, name).reads(table)))
        .map(GeneratedTable::name)
        .toList();
  }

  private TpcQuery reference(String name) {
    return new TpcQuery(Suite.TPCDS, name, 1, cache, true);
  }
}
