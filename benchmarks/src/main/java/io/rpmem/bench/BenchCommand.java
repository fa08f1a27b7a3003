package io.rpmem.bench;

import io.rpmem.bench.harness.BaselineSearch;
import io.rpmem.bench.harness.CachePressureStudy;
import io.rpmem.bench.harness.CachedTableStudy;
import io.rpmem.bench.harness.Cluster;
import io.rpmem.bench.harness.Comparison;
import io.rpmem.bench.harness.FileSortStudy;
import io.rpmem.bench.harness.FileStudy;
import io.rpmem.bench.harness.FloodStudy;
import io.rpmem.bench.harness.IndexStudy;
import io.rpmem.bench.harness.InputCacheStudy;
import io.rpmem.bench.harness.KMeansStudy;
import io.rpmem.bench.harness.PoolStudies;
import io.rpmem.bench.harness.RunFailedException;
import io.rpmem.bench.harness.ScaleStudies;
import io.rpmem.bench.harness.SideStudies;
import io.rpmem.bench.harness.StoreSortStudy;
import io.rpmem.bench.harness.StoreStudy;
import io.rpmem.bench.harness.Workload;
import io.rpmem.bench.harness.Workloads;
import io.rpmem.bench.report.Placement;
import io.rpmem.bench.report.Report;
import io.rpmem.bench.report.Results;
import io.rpmem.bench.report.Tables;
import io.rpmem.bench.report.Tuning;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "bench",
    showDefaultValues = true,
    description = {
      "Measures RPMem Shuffle beside the fastest configuration of stock Spark.",
      "A run adds to the results in its folder, and reuses the configurations found there."
    })
final class BenchCommand implements Callable<Integer> {
  private interface Study {
    void run() throws IOException, InterruptedException;
  }

  @Mixin ClusterOptions options;

  @Parameters(
      paramLabel = "WORK",
      description = {
        "Any of terasort, small-rdd, small-df, reduce-by-key, uneven-sorts, java-serializer,"
            + " pyspark,",
        "sort-df, join, window, group-by, few-groups, tpcds,",
        "scale (with the idle test), throttled, transport, stores (node and pool),",
        "executor-loss (the same, and with an executor killed),",
        "link (reads from a pool), store-sort, merge, spills (to a pool), index (100 million"
            + " segments),",
        "flood (weights and quotas), peers (500 stores), all-to-all, server-faults (30 servers),",
        "cards (two at once), full-pool, slots (32 in each executor),",
        "growth (ten times the maps and reducers),",
        "kmeans, cached-table and cache-loss (cache() in the pool),",
        "file-link, file-loopback and file-sorts (rpmem:// and HDFS),",
        "and, from S3: input-cache, input-cache-by-day, cache-pressure, shared-cache and indexes.",
        "The default is all. 'report' only writes the report again."
      })
  List<String> names = List.of();

  @Option(names = "--repeats", description = "Timed runs on each side.")
  int repeats = 3;

  @Option(names = "--cold-runs", description = "Runs of each job as the first of an application.")
  int coldRuns = 3;

  @Option(names = "--tpcds-scale", description = "The size of the TPC-DS tables in GB.")
  double tpcdsScale = 1;

  @Option(
      names = "--stock",
      split = ",",
      paramLabel = "CHOICE",
      description =
          "Gives stock Spark this configuration, with no search: ${COMPLETION-CANDIDATES}")
  List<Tuning.Choice> stock = List.of();

  @Option(
      names = "--stock-conf",
      paramLabel = "KEY=VALUE",
      description = "A Spark setting for stock Spark's side alone.")
  Map<String, String> stockConf = new LinkedHashMap<>();

  @Option(names = "--placement", split = ",", description = "${COMPLETION-CANDIDATES}")
  List<Placement> placements = List.of(Placement.values());

  @Option(names = "--search-only", description = "Stop once stock's configurations are found.")
  boolean searchOnly;

  @Override
  public Integer call() throws IOException, InterruptedException {
    List<Workload> all = Workloads.published(ClusterOptions.CACHE, tpcdsScale);
    checkArguments(all);
    List<Workload> chosen = all.stream().filter(workload -> wants(workload.name())).toList();
    Path folder = options.results("bench");
    Results results = Results.readOrNew(folder);
    try (Cluster cluster = options.open("bench", "3g")) {
      cluster.setOnStock(stockConf);
      results.describe(cluster.describe());
      Workload teraSort = all.get(0);
      new BaselineSearch(cluster, results)
          .complete(
              Stream.concat(wantsStores() ? Stream.of(teraSort) : Stream.empty(), chosen.stream())
                  .filter(workload -> stock.isEmpty())
                  .distinct()
                  .toList());
      if (!searchOnly) {
        measure(cluster, results, chosen, teraSort);
      }
    } finally {
      System.err.println("Report: " + Report.write(results, folder));
    }
    Tables.all(results).forEach(table -> System.out.println(table.toText()));
    return 0;
  }

  private void measure(Cluster cluster, Results results, List<Workload> chosen, Workload teraSort)
      throws IOException, InterruptedException {
    for (Placement placement : placements) {
      for (Workload workload : chosen) {
        new Comparison(cluster, results, repeats, coldRuns)
            .run(placement, baseline(results, workload), workload);
      }
    }
    for (Map.Entry<String, Study> study : studies(cluster, results, teraSort).entrySet()) {
      if (wants(study.getKey())) {
        study.getValue().run();
      }
    }
  }

  /** Nothing is touched until a study runs. */
  private Map<String, Study> studies(Cluster cluster, Results results, Workload teraSort) {
    var side = new SideStudies(cluster, results, repeats);
    var stores = new StoreStudy(cluster, results, repeats, wants("executor-loss"));
    var pools = new PoolStudies(cluster, results, repeats);
    var scale = new ScaleStudies(cluster, results, repeats);
    var input = new InputCacheStudy(cluster, results, repeats, ClusterOptions.CACHE);
    var cached = new CachedTableStudy(cluster, results, repeats);
    Map<String, Study> studies = new LinkedHashMap<>();
    studies.put("scale", side::scaleAndIdle);
    studies.put("throttled", side::throttledDisk);
    studies.put(
        "transport",
        () -> side.transport(ClusterOptions.ROOT.resolve("benchmarks/src/main/c/fi_read_loop.c")));
    studies.put(
        wants("executor-loss") ? "executor-loss" : "stores",
        () -> stores.sorts(teraSort, baseline(results, teraSort)));
    studies.put("link", stores::links);
    studies.put("store-sort", new StoreSortStudy(cluster, results, repeats)::run);
    studies.put("merge", pools::merge);
    studies.put("spills", pools::spills);
    studies.put("index", pools::index);
    studies.put("flood", () -> new FloodStudy(cluster, results, repeats).run());
    studies.put("peers", scale::peers);
    studies.put("all-to-all", scale::allToAll);
    studies.put("cards", scale::cards);
    studies.put("server-faults", scale::serverFaults);
    studies.put("full-pool", scale::fullPool);
    studies.put("slots", scale::slots);
    studies.put("growth", scale::growth);
    studies.put("input-cache", () -> input.scans(InputCacheStudy.Layout.FOUR_FILES));
    studies.put("input-cache-by-day", () -> input.scans(InputCacheStudy.Layout.BY_DAY));
    studies.put("cache-pressure", new CachePressureStudy(cluster, results, repeats)::run);
    studies.put("shared-cache", input::secondApplication);
    studies.put("indexes", new IndexStudy(cluster, results, repeats)::run);
    studies.put("kmeans", new KMeansStudy(cluster, results, repeats)::run);
    studies.put("cached-table", cached::run);
    studies.put("cache-loss", cached::executorLoss);
    studies.put("file-link", new FileStudy(cluster, results, repeats)::overLink);
    studies.put("file-loopback", new FileStudy(cluster, results, repeats)::besideHdfs);
    studies.put("file-sorts", new FileSortStudy(cluster, results, repeats)::run);
    return studies;
  }

  private Tuning baseline(Results results, Workload workload) {
    return stock.isEmpty() ? results.baselineOf(workload.name()) : Tuning.of(stock);
  }

  private boolean wantsStores() {
    return wants("stores") || wants("executor-loss");
  }

  private boolean wants(String name) {
    return names.isEmpty() || names.contains(name);
  }

  private void checkArguments(List<Workload> all) {
    List<String> known =
        Stream.of(
                all.stream().map(Workload::name).toList(),
                studies(null, null, null).keySet(),
                List.of("stores", "executor-loss", "report"))
            .flatMap(Collection::stream)
            .distinct()
            .toList();
    for (String name : names) {
      if (!known.contains(name)) {
        throw new RunFailedException("there is no work '" + name + "'. Choose from " + known);
      }
    }
    if (repeats < 1 || coldRuns < 0 || tpcdsScale <= 0) {
      throw new RunFailedException(
          "--repeats must be 1 or more, --cold-runs 0 or more, and --tpcds-scale above 0.");
    }
  }
}
