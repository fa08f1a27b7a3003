package io.rpmem.bench.harness;

import static java.util.stream.Collectors.joining;

import io.rpmem.bench.driver.Sample;
import io.rpmem.bench.job.Job;
import io.rpmem.bench.job.TeraSort;
import io.rpmem.bench.report.Placement;
import io.rpmem.bench.report.Results;
import io.rpmem.bench.report.Side;
import io.rpmem.bench.report.Spread;
import io.rpmem.bench.report.Table;
import io.rpmem.bench.report.Tuning;
import io.rpmem.bench.servers.FarServer;
import io.rpmem.bench.servers.Flood;
import io.rpmem.bench.servers.RandomShuffle;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.testkit.Network;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Applications that share one server. Its link is shaped to be the bottleneck, slow enough that a
 * flood needs only a part of the cores, which every process here shares.
 */
@SuppressWarnings("try") // A flood only has to last as long as its block.
public final class FloodStudy {
  private static final long LINK_BITS = 1_000_000_000;
  private static final long POOL_BYTES = 512 << 20;
  private static final double TARGET = 1.5;
  private static final Job SORT = TeraSort.generated(TeraSort.Mode.KEY_PREFIX, 100_000_000, 4);
  private static final String LIMITS =
      """
      [application weight-3]
      weight = 3
      [application weight-1000]
      weight = 1000
      [application hog]
      quota = 256m
      overflow-quota = 256m
      """;

  /** Long enough for the server to take the small application for idle, and let the flood loose. */
  private static final int LEAD_SECONDS = 6;

  private static final int SAMPLE_SECONDS = 8;

  private final Cluster cluster;
  private final Results results;
  private final int repeats;
  private final Table times =
      new Table(
          "A small application beside others, over a link of 1 Gbit/s each way",
          "Small application",
          "Beside",
          "Time, s",
          "Ratio",
          "Target");
  private FarServer server;
  private int shuffles = Flood.EXECUTORS;

  public FloodStudy(Cluster cluster, Results results, int repeats) {
    this.cluster = cluster;
    this.results = results;
    this.repeats = repeats;
  }

  public void run() throws IOException, InterruptedException {
    if (!cluster.isLocal()) {
      results.facts().put("Flood", "skipped, as it runs its server and its link on this machine");
      return;
    }
    Network link = StudyNetwork.open(1, results, "Flood").orElse(null);
    if (link == null) {
      return;
    }
    Path conf = Files.writeString(cluster.scratch().resolve("flood.conf"), LIMITS);
    try (link;
        FarServer far =
            new FarServer(link, cluster.dist(), cluster.scratch(), POOL_BYTES, "--conf=" + conf)) {
      link.limitFrom(0, LINK_BITS);
      link.limitTo(0, LINK_BITS);
      server = far;
      floods();
      bareClient();
      spark();
      results.put(times);
    }
  }

  private void floods() throws IOException, InterruptedException {
    Table table =
        new Table(
            "Floods of %d executors each, on one server (%s, %s)"
                .formatted(Flood.EXECUTORS, server.status().medium(), server.status().provider()),
            "Weights",
            "Writes, MB/s",
            "Reads, MB/s",
            "Share of the link",
            "Cores used");
    for (List<Integer> weights : List.of(List.of(1), List.of(1, 1), List.of(3, 1))) {
      try (Flood first = flood("weight-" + weights.get(0));
          Flood second = weights.size() == 1 ? null : flood("weight-" + weights.get(1))) {
        Thread.sleep(LEAD_SECONDS * 1000L);
        sample(table, weights, Stream.of(first, second).filter(Objects::nonNull).toList());
      }
      awaitApplications(0);
    }
    results.put(table);
  }

  private void sample(Table table, List<Integer> weights, List<Flood> floods)
      throws InterruptedException {
    List<Long> written = floods.stream().map(Flood::writtenBytes).toList();
    List<Long> read = floods.stream().map(Flood::readBytes).toList();
    double cpuSeconds = cpuSeconds();
    long start = System.nanoTime();
    Thread.sleep(SAMPLE_SECONDS * 1000L);
    double micros = (System.nanoTime() - start) / 1e3;
    List<Double> writes = new ArrayList<>();
    List<Double> reads = new ArrayList<>();
    for (int i = 0; i < floods.size(); i++) {
      writes.add((floods.get(i).writtenBytes() - written.get(i)) / micros);
      reads.add((floods.get(i).readBytes() - read.get(i)) / micros);
    }
    double total = Stream.concat(writes.stream(), reads.stream()).mapToDouble(rate -> rate).sum();
    table.add(
        listed("%d", weights),
        listed("%.0f", writes),
        listed("%.0f", reads),
        "%.0f%%".formatted(100 * total * 8e6 / (2 * LINK_BITS)),
        "%.2f".formatted((cpuSeconds() - cpuSeconds) * 1e6 / micros));
  }

  /** With nothing to compute, it feels every delay. */
  private void bareClient() throws IOException, InterruptedException {
    List<Double> alone = new ArrayList<>();
    List<Double> beside = new ArrayList<>();
    List<Double> unshared = new ArrayList<>();
    try (RemoteStore client = server.connect(server.newApplication("small"))) {
      writeAndRead(client);
      for (int round = 0; round < repeats; round++) {
        alone.add(writeAndRead(client));
        try (Flood flood = flood("flood")) {
          Thread.sleep(LEAD_SECONDS * 1000L);
          beside.add(writeAndRead(client));
        }
        awaitApplications(1);
      }
    }
    awaitApplications(0);
    // The server shares nothing out within one application.
    var one = server.newApplication("flood");
    try (Flood flood = new Flood(server, one);
        RemoteStore client = server.connect(one)) {
      Thread.sleep(1000);
      unshared.add(writeAndRead(client));
    }
    awaitApplications(0);
    String name = "One thread that writes and reads 64 MiB";
    add(name, "nothing", alone, alone, false);
    add(name, "a flood", beside, alone, true);
    add(name, "a flood, with no sharing (control)", unshared, alone, false);
  }

  private double writeAndRead(RemoteStore client) throws IOException {
    RandomShuffle shuffle = new RandomShuffle(++shuffles, 4, 4, 4 << 20);
    long start = System.nanoTime();
    shuffle.write(client, bytes -> {});
    shuffle.read(client, bytes -> {});
    double seconds = (System.nanoTime() - start) / 1e9;
    shuffle.free(client);
    System.err.printf("Bare client: %.2f s%n", seconds);
    return seconds;
  }

  private void spark() throws IOException, InterruptedException {
    List<Double> alone = new ArrayList<>();
    List<Double> beside = new ArrayList<>();
    Tuning tuning = new Tuning(false, false, true);
    String name = "Spark, TeraSort of 100 MB";
    try (BenchApplication small =
        cluster.start(Side.OURS, Placement.FABRIC, tuning, Launch.with(server.conf()))) {
      for (int round = 0; round < 4; round++) {
        small.run(SORT, "warm-up");
      }
      for (int round = 0; round < repeats; round++) {
        alone.add(timed(small, "alone"));
        try (Flood flood = flood("flood")) {
          Thread.sleep(LEAD_SECONDS * 1000L);
          beside.add(timed(small, "beside a flood"));
        }
        awaitApplications(1);
      }
      add(name, "nothing", alone, alone, false);
      add(name, "a flood", beside, alone, true);
      add(name, "an application over its quota", besideAHog(small), alone, false);
      awaitApplications(1);
      // Having run alone, it has no credit left that a heavier flood would renew.
      small.run(SORT, "alone");
      try (Flood flood = flood("weight-1000")) {
        Thread.sleep(1000);
        List<Double> seconds = List.of(timed(small, "beside a heavy flood"));
        add(name, "a flood of weight 1000 (control)", seconds, alone, false);
      }
    }
  }

  private static double timed(BenchApplication small, String purpose) {
    Sample run = small.run(SORT, purpose);
    System.err.printf(
        "Maps took %.2f s and reducers %.2f s, whose tasks waited %.2f s for reads%n",
        run.tasks().mapStageSeconds(),
        run.tasks().reduceStageSeconds(),
        run.tasks().fetchWaitSeconds());
    return run.wallSeconds();
  }

  /** The hog wants twice the pool. */
  private List<Double> besideAHog(BenchApplication small) throws IOException {
    try (RemoteStore hog = server.connect(server.newApplication("hog"))) {
      String outcome = "no error";
      try {
        new RandomShuffle(0, 64, 1, (int) (POOL_BYTES / 32)).write(hog, bytes -> {});
      } catch (IOException e) {
        outcome = e.getMessage().replaceAll(".*(This application.*?MiB\\.).*", "$1");
      }
      List<Sample> runs = new ArrayList<>();
      while (runs.size() < repeats) {
        runs.add(small.run(SORT, "beside a hog"));
      }
      ServerStatus.Use use =
          server.status().applications().stream()
              .filter(each -> each.name().equals("hog"))
              .findAny()
              .orElseThrow();
      long overflowBytes =
          runs.stream()
              .mapToLong(run -> run.executors().storeBytes().get("overflowWrittenBytes"))
              .sum();
      Table table =
          new Table(
              "Quotas, on a pool of 512 MiB",
              "Application",
              "Pool, MiB",
              "Overflow, MiB",
              "Outcome");
      table.add(
          "Writes 1 GiB", "" + (use.poolBytes() >> 20), "" + (use.overflowBytes() >> 20), outcome);
      table.add(
          "TeraSort beside it",
          "" + (runs.get(0).tasks().shuffleBytes() >> 20),
          "" + (overflowBytes >> 20),
          Table.verdict("no overflow", overflowBytes == 0));
      results.put(table);
      return runs.stream().map(Sample::wallSeconds).toList();
    }
  }

  private void add(
      String who, String beside, List<Double> runs, List<Double> alone, boolean judged) {
    Spread seconds = Spread.of(runs, run -> run);
    double ratio = seconds.median() / Spread.of(alone, run -> run).median();
    times.add(
        who,
        beside,
        seconds.toString(),
        "%.2fx".formatted(ratio),
        judged ? Table.verdict("at most " + TARGET + "x", ratio <= TARGET) : "");
  }

  private Flood flood(String name) throws IOException {
    return new Flood(server, server.newApplication(name));
  }

  private void awaitApplications(int count) throws IOException, InterruptedException {
    for (int looks = 0; server.status().applications().size() > count; looks++) {
      if (looks == 300) {
        throw new RunFailedException("an application that has ended is still on the server");
      }
      Thread.sleep(100);
    }
  }

  /** Of the server and of this process, which runs the floods. */
  private double cpuSeconds() {
    return server.cpuSeconds()
        + ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
  }

  private static String listed(String format, List<? extends Number> figures) {
    return figures.stream().map(format::formatted).collect(joining(" : "));
  }
}
