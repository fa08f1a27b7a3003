package io.rpmem.bench.harness;

import io.rpmem.bench.job.Job;
import io.rpmem.bench.job.LosingExecutor;
import io.rpmem.bench.report.Placement;
import io.rpmem.bench.report.Results;
import io.rpmem.bench.report.Side;
import io.rpmem.bench.report.StoreRuns;
import io.rpmem.bench.report.Tuning;
import io.rpmem.bench.servers.PoolReads;
import io.rpmem.testkit.Network;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * TeraSort on each kind of store and on stock Spark, undisturbed and, if asked, losing an executor.
 * The servers share this machine's cores with the executors. Memory allows only two applications at
 * once, so those that are to be compared closely take turns, and the pairs follow each other.
 */
public record StoreStudy(Cluster cluster, Results results, int repeats, boolean losesExecutor) {
  private static final int POOL_SERVERS = 3;

  /** A bare TCP stream fills both on two cores. */
  private static final List<Integer> LINK_GIGABITS = List.of(2, 4);

  private record Entrant(String name, Side side, Placement placement, Map<String, String> conf) {}

  public void sorts(Workload teraSort, Tuning best) throws IOException {
    if (!cluster.isLocal()) {
      results
          .facts()
          .put("Stores", "skipped, as it starts servers and kills executors on this machine");
      return;
    }
    results.stores().clear();
    // Like the embedded store's, these pools stay under half full, so nothing is compressed for
    // room.
    try (var none = new LocalPool(cluster, 0, 0)) {
      race(
          teraSort,
          best,
          repeats,
          none,
          new Entrant(StoreRuns.STOCK, Side.STOCK, Placement.SAME_HOST, Map.of()));
    }
    try (var daemon = new LocalPool(cluster, 1, Workloads.SORT_BYTES * 5 / 2)) {
      // These two are close, so they get more turns.
      race(
          teraSort,
          best,
          3 * repeats,
          daemon,
          new Entrant(StoreRuns.EMBEDDED, Side.OURS, Placement.SAME_HOST, Map.of()),
          new Entrant(StoreRuns.NODE, Side.OURS, Placement.SAME_HOST, daemon.conf("node", 1)));
    }
    // New servers spend their first runs in the JIT compiler.
    try (var pool = new LocalPool(cluster, POOL_SERVERS, Workloads.SORT_BYTES * 3 / 2)) {
      race(
          teraSort,
          best,
          3 * repeats,
          pool,
          new Entrant("pool, one replica", Side.OURS, Placement.FABRIC, pool.conf("pool", 1)),
          new Entrant(StoreRuns.REPLICATED, Side.OURS, Placement.FABRIC, pool.conf("pool", 2)));
    }
  }

  public void links() throws IOException {
    results.links().clear();
    for (int gigabits : LINK_GIGABITS) {
      link(gigabits);
    }
  }

  private void link(int gigabits) throws IOException {
    long bitsPerSecond = gigabits * 1_000_000_000L;
    Network link = StudyNetwork.open(1, results, "Shaped link").orElse(null);
    if (link == null) {
      return;
    }
    try (link) {
      link.limitFrom(0, bitsPerSecond);
      results
          .links()
          .put(
              "Reads from a pool over a link of " + gigabits + " Gbit/s",
              PoolReads.run(
                  link, bitsPerSecond, cluster.dist(), cluster.scratch(), Math.max(5, repeats)));
    }
  }

  private void race(
      Workload teraSort, Tuning best, int rounds, LocalPool servers, Entrant... entrants)
      throws IOException {
    Job sort = teraSort.cases().get(0).ours();
    Map<BenchApplication, StoreRuns> running = new LinkedHashMap<>();
    try {
      for (Entrant entrant : entrants) {
        Tuning tuning = entrant.side == Side.STOCK ? best : best.collectorOnly();
        System.err.println("Store: " + entrant.name);
        BenchApplication application =
            cluster.start(entrant.side, entrant.placement, tuning, Launch.with(entrant.conf));
        running.put(
            application,
            new StoreRuns(
                entrant.placement, new ArrayList<>(), new ArrayList<>(), new ArrayList<>()));
        teraSort.warmUps().forEach(job -> application.run(job, "warm-up"));
      }
      for (int round = 1; round <= rounds; round++) {
        for (var turn : running.entrySet()) {
          double before = servers.cpuSeconds();
          turn.getValue().undisturbed().add(turn.getKey().run(sort, "run " + round));
          turn.getValue().serverCpuSeconds().add(servers.cpuSeconds() - before);
        }
      }
      for (int round = 1; losesExecutor && round <= repeats; round++) {
        for (var turn : running.entrySet()) {
          if (round > 1) {
            // The last round left a new executor, which has compiled little.
            turn.getKey().run(teraSort.warmUps().get(0), "warm-up");
          }
          turn.getValue().losing().add(turn.getKey().run(new LosingExecutor(sort), "run " + round));
        }
      }
      Iterator<StoreRuns> runs = running.values().iterator();
      Stream.of(entrants).forEach(entrant -> results.stores().put(entrant.name, runs.next()));
    } finally {
      for (Closeable application : running.keySet()) {
        application.close();
      }
    }
  }
}
