package io.rpmem.bench.harness;

import io.rpmem.bench.files.BareStream;
import io.rpmem.bench.files.FileServers;
import io.rpmem.bench.files.LargeFile;
import io.rpmem.bench.files.LargeFile.Pass;
import io.rpmem.bench.report.Results;
import io.rpmem.bench.report.Spread;
import io.rpmem.bench.report.Table;
import io.rpmem.testkit.HdfsCluster;
import io.rpmem.testkit.Network;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Large files on {@code rpmem://}: across a shaped link, and on loopback beside HDFS. */
public record FileStudy(Cluster cluster, Results results, int repeats) {
  static final int REPLICAS = 2;
  private static final long FILE_BYTES = 1L << 30;
  private static final int LINK_GIGABITS = 4;
  private static final String OURS = "rpmem://bench/file";

  /** One file system's passes. The first of each kind is that of new processes. */
  private record Passes(
      LargeFile file, List<Pass> writes, List<Pass> waitingWrites, List<Pass> reads) {
    Passes(LargeFile file) {
      this(file, new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    }

    void addRound() throws IOException, InterruptedException {
      writes.add(file.write(false));
      reads.add(file.read());
      file.delete();
    }

    void addWaitingWrite() throws IOException, InterruptedException {
      waitingWrites.add(file.write(true));
      file.delete();
    }
  }

  public void overLink() throws IOException, InterruptedException {
    Network link = StudyNetwork.open(1, results, "Files over a link").orElse(null);
    if (link == null) {
      return;
    }
    try (link;
        var servers = new FileServers(cluster.dist(), cluster.scratch(), link.ownAddress())) {
      link.limitFrom(0, LINK_GIGABITS * 1_000_000_000L);
      link.limitTo(0, LINK_GIGABITS * 1_000_000_000L);
      servers.add(link.on(0), link.address(0), 2 * FILE_BYTES);
      List<Double> bare = new ArrayList<>();
      try (var file =
          new LargeFile(OURS, servers.settings(false), FILE_BYTES, servers::cpuSeconds)) {
        var ours = new Passes(file);
        for (int round = 0; round <= repeats; round++) {
          bare.add(BareStream.rate(link, FILE_BYTES) / 1e6);
          ours.addRound();
          ours.addWaitingWrite();
        }
        Spread carried = Spread.of(bare, rate -> rate);
        var table =
            new Table(
                "A file of 1 GiB over an emulated link of %d Gbit/s (tmpfs, tcp, one replica)"
                    .formatted(LINK_GIGABITS),
                "Work",
                "MB/s",
                "First pass",
                "Of the link",
                "Target");
        table.add("A bare TCP stream", carried.toString(), "", "", "");
        addShare(table, "Read", ours.reads, carried, 97);
        addShare(table, "Write", ours.writes, carried, 90);
        double gain = rate(ours.writes).median() / rate(ours.waitingWrites).median();
        table.add(
            "Synchronous write",
            rate(ours.waitingWrites).toString(),
            first(ours.waitingWrites),
            "asynchronous is %.2fx".formatted(gain),
            Table.verdict("1.2x", gain >= 1.2));
        results.put(table);
      }
    }
  }

  private static void addShare(
      Table table, String work, List<Pass> passes, Spread carried, int targetPercent) {
    double percent = 100 * rate(passes).median() / carried.median();
    table.add(
        work,
        rate(passes).toString(),
        first(passes),
        "%.1f%%".formatted(percent),
        Table.verdict(targetPercent + "%", percent >= targetPercent));
  }

  public void besideHdfs() throws IOException, InterruptedException {
    try (HdfsCluster hdfs = startHdfs(cluster);
        FileServers servers = startServers(cluster, 2 * FILE_BYTES);
        var theirs =
            new LargeFile(hdfs.uri() + "/file", HDFS_SETTINGS, FILE_BYTES, hdfs::cpuSeconds);
        var overFabric =
            new LargeFile(OURS, servers.settings(false), FILE_BYTES, servers::cpuSeconds);
        var mapping =
            new LargeFile(OURS, servers.settings(true), FILE_BYTES, servers::cpuSeconds)) {
      var stock = new Passes(theirs);
      var ours = new Passes(overFabric);
      var mapped = new Passes(mapping);
      // These passes are short, so they get more turns.
      for (int round = 0; round <= 2 * repeats; round++) {
        stock.addRound();
        ours.addRound();
        ours.addWaitingWrite();
        mapped.addRound();
      }
      var table =
          new Table(
              "A file of 1 GiB on loopback (tmpfs, two replicas)",
              "Work",
              "MB/s",
              "First pass",
              "CPU, s",
              "Times as fast",
              "Share of the CPU",
              "Target");
      addPlain(table, "HDFS, write", stock.writes);
      addRatio(table, "rpmem://, write over tcp", ours.writes, stock.writes);
      addRatio(table, "rpmem://, write through shared memory", mapped.writes, stock.writes);
      addPlain(table, "HDFS, read", stock.reads);
      addRatio(table, "rpmem://, read over tcp", ours.reads, stock.reads);
      addRatio(table, "rpmem://, read through a mapping", mapped.reads, stock.reads);
      double gain = rate(ours.writes).median() / rate(ours.waitingWrites).median();
      table.add(
          "rpmem://, synchronous write over tcp",
          rate(ours.waitingWrites).toString(),
          first(ours.waitingWrites),
          cpu(ours.waitingWrites).toString(),
          "asynchronous is %.2fx".formatted(gain),
          "",
          Table.verdict("1.2x", gain >= 1.2));
      results.put(table);
    }
  }

  /** Packets of a megabyte make its writes faster here than its default of 64 KiB does. */
  static final Map<String, String> HDFS_SETTINGS =
      Map.of(
          "dfs.replication",
          Integer.toString(REPLICAS),
          "dfs.client-write-packet-size",
          "1048576",
          "io.file.buffer.size",
          "131072");

  /** scripts/bench names HDFS's jars. */
  static HdfsCluster startHdfs(Cluster cluster) throws IOException {
    return new HdfsCluster(
        cluster.newTmpfsFolder(),
        System.getenv("RPMEM_HDFS_JARS") + ":" + System.getenv("SPARK_HOME") + "/jars/*",
        REPLICAS);
  }

  static FileServers startServers(Cluster cluster, long poolBytes) throws IOException {
    var servers = new FileServers(cluster.dist(), cluster.scratch(), "127.0.0.1");
    for (int i = 1; i <= REPLICAS; i++) {
      servers.add(List.of(), "127.0.0." + i, poolBytes);
    }
    return servers;
  }

  private static void addPlain(Table table, String work, List<Pass> passes) {
    table.add(work, rate(passes).toString(), first(passes), cpu(passes).toString(), "", "", "");
  }

  private static void addRatio(Table table, String work, List<Pass> ours, List<Pass> stock) {
    double speed = rate(ours).median() / rate(stock).median();
    double share = cpu(ours).median() / cpu(stock).median();
    table.add(
        work,
        rate(ours).toString(),
        first(ours),
        cpu(ours).toString(),
        "%.2f".formatted(speed),
        "%.2f".formatted(share),
        Table.verdict("2x with half the CPU", speed >= 2 && share <= 0.5));
  }

  private static Spread rate(List<Pass> passes) {
    return Spread.of(passes.subList(1, passes.size()), pass -> pass.bytesPerSecond() / 1e6);
  }

  private static Spread cpu(List<Pass> passes) {
    return Spread.of(passes.subList(1, passes.size()), Pass::cpuSeconds);
  }

  private static String first(List<Pass> passes) {
    return "%.0f".formatted(passes.get(0).bytesPerSecond() / 1e6);
  }
}
