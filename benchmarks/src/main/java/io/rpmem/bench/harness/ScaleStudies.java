package io.rpmem.bench.harness;

import io.rpmem.bench.driver.Sample;
import io.rpmem.bench.job.Job;
import io.rpmem.bench.job.SmallBlocks;
import io.rpmem.bench.job.TeraSort;
import io.rpmem.bench.report.Placement;
import io.rpmem.bench.report.Results;
import io.rpmem.bench.report.Side;
import io.rpmem.bench.report.Spread;
import io.rpmem.bench.report.Table;
import io.rpmem.bench.report.Tuning;
import io.rpmem.bench.scale.AllToAllStudy;
import io.rpmem.bench.scale.CardStudy;
import io.rpmem.bench.scale.FullPoolStudy;
import io.rpmem.bench.scale.PeerStudy;
import io.rpmem.bench.scale.ServerFaultStudy;
import io.rpmem.testkit.Network;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** What many task slots, peers, servers and blocks cost. All of them run on this machine. */
public record ScaleStudies(Cluster cluster, Results results, int repeats) {
  private static final int MANY_SLOTS = 32;
  private static final int WARM_UPS = 2;
  private static final double SLOTS_TARGET = 1.25;

  private record Trial(Side side, int slots, Job job) {}

  public void peers() throws IOException {
    results.put(PeerStudy.run(repeats));
  }

  public void allToAll() throws IOException, InterruptedException {
    Network network = StudyNetwork.open(AllToAllStudy.HOSTS, results, "All to all").orElse(null);
    if (network == null) {
      return;
    }
    try (network) {
      results.put(new AllToAllStudy(network).run(repeats));
    }
  }

  public void cards() throws IOException, InterruptedException {
    Table table = CardStudy.newTable();
    for (boolean twoCards : List.of(false, true)) {
      Network network = StudyNetwork.open(1, results, "Two cards").orElse(null);
      if (network == null) {
        return;
      }
      try (network) {
        CardStudy.run(network, twoCards, cluster.dist(), cluster.scratch(), repeats, table);
      }
    }
    results.put(table);
  }

  public void serverFaults() throws IOException, InterruptedException {
    results.put(ServerFaultStudy.run(cluster.dist(), cluster.scratch()));
  }

  public void fullPool() throws IOException, InterruptedException {
    results.put(FullPoolStudy.run(cluster.dist(), cluster.scratch(), repeats));
  }

  /** The same cores as one task slot in each executor, and as many. */
  public void slots() throws IOException {
    long sortBytes = Workloads.SORT_BYTES / 4;
    List<Job> jobs =
        List.of(
            TeraSort.generated(TeraSort.Mode.KEY_PREFIX, sortBytes, 2 * MANY_SLOTS),
            new SmallBlocks(false, 200, 1000, false));
    Tuning tuning = cluster.bestForTeraSort(sortBytes);
    Map<Trial, List<Sample>> samples = new HashMap<>();
    for (int slots : List.of(1, MANY_SLOTS)) {
      var launch = Launch.with(Map.of(Cluster.CORES, Integer.toString(slots)));
      try (var stock = cluster.start(Side.STOCK, Placement.FABRIC, tuning, launch);
          var ours = cluster.start(Side.OURS, Placement.FABRIC, tuning.collectorOnly(), launch)) {
        for (Job job : jobs) {
          // Among many task threads, the JIT compiler gets little of the cores.
          for (int round = 0; round < WARM_UPS; round++) {
            stock.run(job, "warm-up");
            ours.run(job, "warm-up");
          }
          List<Sample> stocks = new ArrayList<>();
          List<Sample> own = new ArrayList<>();
          for (int round = 1; round <= repeats; round++) {
            stocks.add(stock.run(job, "run " + round));
            own.add(ours.run(job, "run " + round));
          }
          samples.put(new Trial(Side.STOCK, slots, job), stocks);
          samples.put(new Trial(Side.OURS, slots, job), own);
        }
      }
    }
    results.put(slotTable(jobs, samples));
  }

  private static Table slotTable(List<Job> jobs, Map<Trial, List<Sample>> samples) {
    var table =
        new Table(
            "Task slots in each of two executors (%s)"
                .formatted(
                    samples.get(new Trial(Side.OURS, 1, jobs.get(0))).get(0).executors().store()),
            "Job",
            "Stock with 1, s",
            "Ours with 1, s",
            "Stock with 32, s",
            "Ours with 32, s",
            "Target");
    for (Job job : jobs) {
      Spread ours = seconds(samples.get(new Trial(Side.OURS, 1, job)));
      Spread stockMany = seconds(samples.get(new Trial(Side.STOCK, MANY_SLOTS, job)));
      Spread oursMany = seconds(samples.get(new Trial(Side.OURS, MANY_SLOTS, job)));
      table.add(
          job.describe(),
          seconds(samples.get(new Trial(Side.STOCK, 1, job))).toString(),
          ours.toString(),
          stockMany.toString(),
          oursMany.toString(),
          Table.verdict(
              "at most 25% slower, and never behind",
              oursMany.median() <= Math.min(SLOTS_TARGET * ours.median(), stockMany.median())));
    }
    return table;
  }

  /** Ten times the maps and the reducers, and so a hundred times the blocks. */
  public void growth() throws IOException {
    List<SmallBlocks> jobs =
        List.of(new SmallBlocks(false, 150, 150, false), new SmallBlocks(false, 1500, 1500, false));
    List<List<Sample>> samples = new ArrayList<>();
    try (var ours =
        cluster.start(Side.OURS, Placement.FABRIC, cluster.likelyBest(0).collectorOnly())) {
      ours.run(jobs.get(1), "warm-up");
      for (Job job : jobs) {
        samples.add(
            IntStream.rangeClosed(1, repeats).mapToObj(n -> ours.run(job, "run " + n)).toList());
      }
    }
    var table =
        new Table(
            "Ten times the maps and reducers (%s)"
                .formatted(samples.get(0).get(0).executors().store()),
            "Job",
            "Time, s",
            "Stored bytes for each block",
            "Executors' private memory, MiB",
            "Reads");
    for (int i = 0; i < jobs.size(); i++) {
      double blocks = (double) jobs.get(i).maps() * jobs.get(i).reducers();
      List<Sample> runs = samples.get(i);
      table.add(
          jobs.get(i).describe(),
          seconds(runs).toString(),
          Spread.of(runs, run -> run.tasks().shuffleBytes() / blocks).toString(),
          "%.0f"
              .formatted(Spread.of(runs, run -> run.executors().peakPrivateBytes() >> 20).median()),
          "%,d".formatted(runs.get(0).executors().storeBytes().get("fabricReads")));
    }
    results.put(table);
  }

  private static Spread seconds(List<Sample> samples) {
    return Spread.of(samples, Sample::wallSeconds);
  }
}
