package io.rpmem.bench.harness;

import io.rpmem.bench.driver.Sample;
import io.rpmem.bench.job.Job;
import io.rpmem.bench.job.SqlScript;
import io.rpmem.bench.report.Placement;
import io.rpmem.bench.report.Side;
import io.rpmem.bench.report.Spread;
import io.rpmem.bench.report.Table;
import io.rpmem.bench.report.Tuning;
import io.rpmem.testkit.HttpLink;
import io.rpmem.testkit.S3Server;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tables on tmpfs, their copies on an S3 server, and an emulated link to that. */
final class RemoteTables implements AutoCloseable {
  static final String CACHE_ON = "SET spark.rpmem.inputCache.enabled=true";
  static final String LINK = "S3 at 1 Gbit/s and 20 ms, emulated";

  /** These queries shuffle little, so there is no search for stock Spark's best. */
  private static final Tuning TUNING = new Tuning(true, true, true);

  /** {@code traffic} is that over the link. */
  record Run(Sample sample, HttpLink.Traffic traffic) {
    static Spread seconds(List<Run> runs) {
      return Spread.of(runs, run -> run.sample.wallSeconds());
    }
  }

  final Path local;

  private final Cluster cluster;
  private final S3Server server;
  private final HttpLink link;

  RemoteTables(Cluster cluster) throws IOException {
    if (S3Server.classPath() == null || !cluster.isLocal()) {
      throw new RunFailedException(
          "this work starts an S3 server on loopback. Name it to scripts/bench, without --master,"
              + " and install micromamba.");
    }
    this.cluster = cluster;
    local = cluster.newTmpfsFolder();
    server = new S3Server(cluster.newTmpfsFolder());
    link = new HttpLink(server.port, Duration.ofMillis(20), 1_000_000_000);
  }

  /**
   * Both sides read S3 at random, as Hadoop's manual advises for Parquet. Each has one JVM: in
   * three, the JIT compilers would take more time than the link, and Alluxio would lack a
   * scheduler.
   */
  BenchApplication start(Side side, Map<String, String> more, String... jars) throws IOException {
    Map<String, String> conf = new TreeMap<>(S3Server.settings(link.port()));
    conf.put("spark.hadoop.fs.s3a.experimental.input.fadvise", "random");
    String classPath =
        Stream.concat(Stream.of(S3Server.classPath()), Stream.of(jars))
            .collect(Collectors.joining(":"));
    conf.put("spark.driver.extraClassPath", classPath);
    conf.put("spark.executor.extraClassPath", classPath);
    conf.put("spark.sql.warehouse.dir", local.resolve("warehouse").toString());
    conf.put("spark.master", "local[2]");
    conf.put("spark.driver.memory", "3g");
    conf.putAll(more);
    return cluster.start(side, Placement.SAME_HOST, TUNING, Launch.with(conf));
  }

  /** Has an application write a query's rows to tmpfs, and copies them to the server. */
  void create(BenchApplication application, String folder, String clauses, String query)
      throws IOException {
    String table =
        "CREATE TABLE made USING parquet %s LOCATION '%s' AS %s"
            .formatted(clauses, local.resolve(folder), query);
    application.run(SqlScript.of(folder, "", List.of(table, "DROP TABLE made")), "making");
    upload(folder);
  }

  void upload(String folder) throws IOException {
    server.upload(local.resolve(folder), folder);
  }

  static String view(String name, Object root, String folder) {
    return "CREATE OR REPLACE TEMP VIEW %s USING parquet OPTIONS (path '%s/%s')"
        .formatted(name, root, folder);
  }

  /** Runs a job with no delay and no limit. */
  void prepare(BenchApplication application, Job job) {
    link.setShaped(false);
    application.run(job, "set-up");
    link.setShaped(true);
  }

  Run run(BenchApplication application, Job job, String purpose) {
    HttpLink.Traffic before = link.traffic();
    Sample sample = application.run(job, purpose);
    return new Run(sample, link.traffic().since(before));
  }

  static Table table(String title) {
    return new Table(title, "Case", "Time, s", "Ratio", "Requests", "From S3, MB", "Target");
  }

  /** The ratio is the baseline's time over that of the runs. */
  static void addRow(Table table, String name, List<Run> runs, List<Run> baseline, String verdict) {
    table.add(
        name,
        Run.seconds(runs).toString(),
        "%.2fx".formatted(ratio(baseline, runs)),
        "%,.0f".formatted(Spread.of(runs, run -> run.traffic.requests()).median()),
        "%.1f".formatted(Spread.of(runs, run -> run.traffic.repliedBytes() / 1e6).median()),
        verdict);
  }

  static double ratio(List<Run> baseline, List<Run> runs) {
    return Run.seconds(baseline).median() / Run.seconds(runs).median();
  }

  @Override
  public void close() throws IOException {
    server.close();
    link.close();
  }
}
