package io.rpmem.bench.harness;

import io.rpmem.bench.driver.Sample;
import io.rpmem.bench.files.FileServers;
import io.rpmem.bench.job.TeraGen;
import io.rpmem.bench.job.TeraSort;
import io.rpmem.bench.report.Placement;
import io.rpmem.bench.report.Results;
import io.rpmem.bench.report.Side;
import io.rpmem.bench.report.Spread;
import io.rpmem.bench.report.Table;
import io.rpmem.bench.report.Tuning;
import io.rpmem.testkit.HdfsCluster;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * TeraSort with its files, or its shuffle, on a file system in tmpfs. Memory holds one side at a
 * time, so they do not take turns.
 */
public record FileSortStudy(Cluster cluster, Results results, int repeats) {
  private static final long RECORDS = Workloads.SORT_BYTES / TeraSort.RECORD_BYTES;
  private static final int PARTITIONS = 16;

  /** The first is that of a new application. */
  private record Runs(List<Sample> all) {
    Spread seconds() {
      return Spread.of(all.subList(1, all.size()), Sample::wallSeconds);
    }

    double firstSeconds() {
      return all.get(0).wallSeconds();
    }
  }

  public void run() throws IOException {
    var table =
        new Table(
            "TeraSort of 2 GB with file systems (tmpfs, tcp, two replicas)",
            "Work",
            "Stock Spark, s",
            "Ours, s",
            "Ratio",
            "First sort",
            "Target");
    Tuning best = cluster.bestForTeraSort(Workloads.SORT_BYTES);
    Runs stockOnHdfs;
    try (HdfsCluster hdfs = FileStudy.startHdfs(cluster)) {
      Map<String, String> conf = inSpark(FileStudy.HDFS_SETTINGS);
      Runs stock = sort(Side.STOCK, best, conf, null);
      Map<String, String> shuffleOnHdfs = new HashMap<>(conf);
      shuffleOnHdfs.put(LocalPool.PREFIX + "store", "filesystem");
      shuffleOnHdfs.put(LocalPool.PREFIX + "filesystem.dir", hdfs.uri() + "/shuffle");
      add(
          table,
          "store=filesystem on HDFS, against local files",
          stock,
          sort(Side.OURS, best.collectorOnly(), shuffleOnHdfs, null),
          2);
      stockOnHdfs = sort(Side.STOCK, best, conf, hdfs.uri());
    }
    // Each holds the input and the output.
    try (FileServers servers = FileStudy.startServers(cluster, Workloads.SORT_BYTES * 9 / 4)) {
      // Like HDFS here, it is read through a socket.
      Runs ours =
          sort(Side.OURS, best.collectorOnly(), inSpark(servers.settings(false)), "rpmem://bench");
      add(table, "From and to rpmem://, against HDFS", stockOnHdfs, ours, 4);
    }
    results.put(table);
  }

  /** With no {@code root}, the records are generated, and checked without being written. */
  private Runs sort(Side side, Tuning tuning, Map<String, String> conf, String root)
      throws IOException {
    String input = root == null ? null : root + "/input";
    var sort =
        new TeraSort(
            TeraSort.Mode.KEY_PREFIX,
            RECORDS,
            PARTITIONS,
            input,
            root == null ? null : root + "/output",
            false);
    try (BenchApplication application =
        cluster.start(side, Placement.SAME_HOST, tuning, Launch.with(conf))) {
      if (root != null) {
        application.run(new TeraGen(RECORDS, PARTITIONS, input), "input");
      }
      List<Sample> samples = new ArrayList<>();
      for (int round = 0; round <= repeats; round++) {
        samples.add(application.run(sort, round == 0 ? "first run" : "run " + round));
      }
      return new Runs(samples);
    }
  }

  private static Map<String, String> inSpark(Map<String, String> hadoop) {
    return hadoop.entrySet().stream()
        .collect(
            Collectors.toMap(setting -> "spark.hadoop." + setting.getKey(), Map.Entry::getValue));
  }

  private static void add(Table table, String work, Runs stock, Runs ours, int target) {
    double ratio = stock.seconds().median() / ours.seconds().median();
    table.add(
        work,
        stock.seconds().toString(),
        ours.seconds().toString(),
        "%.2f".formatted(ratio),
        "%.2f".formatted(stock.firstSeconds() / ours.firstSeconds()),
        Table.verdict(target + "x", ratio >= target));
  }
}
