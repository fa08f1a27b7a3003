package io.rpmem.cli.doctor;

import static java.util.stream.Collectors.joining;

import com.sun.management.UnixOperatingSystemMXBean;
import io.rpmem.cli.options.ByteSize;
import io.rpmem.cli.options.FabricOptions;
import io.rpmem.jni.Libfabric;
import io.rpmem.jni.NativeLibrary;
import io.rpmem.store.media.Device;
import io.rpmem.store.pool.Pool;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.IoBudget;
import io.rpmem.transport.Memlock;
import io.rpmem.transport.Numa;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "doctor",
    description = {
      "Checks this host, says how to fix what it lacks, and suggests Spark settings.",
      "Run it as the executors' user, under their limits. It writes to a DAX device only if"
          + " --pool-dir names it."
    })
public final class DoctorCommand implements Callable<Integer> {
  private static final String PREFIX = "spark.shuffle.rpmem.";

  @Spec private CommandSpec spec;

  @Option(
      names = "--pool-dir",
      paramLabel = "PATH",
      split = ",",
      description = "As spark.shuffle.rpmem.pool.dir: directories or DAX devices to try.")
  private List<String> poolDirs = new ArrayList<>();

  @Option(
      names = "--pool-size",
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "As spark.shuffle.rpmem.pool.size: the size to check space and memlock for.")
  private long poolBytes;

  @Option(
      names = "--host",
      paramLabel = "HOST",
      defaultValue = "${env:SPARK_LOCAL_IP}",
      description = "This host as Spark knows it (default: $$SPARK_LOCAL_IP, or the host's name).")
  private String host;

  @Option(
      names = "--cores",
      paramLabel = "N",
      description = "As spark.executor.cores, by which buffers are sized (default: this host's).")
  private int cores = Runtime.getRuntime().availableProcessors();

  @Mixin private FabricOptions options;

  private final HostLayout layout = new HostLayout(Path.of("/"));
  private final Path localDir = Path.of(System.getProperty("java.io.tmpdir"));
  private final Map<String, String> settings = new LinkedHashMap<>();

  @Override
  public Integer call() {
    if (poolBytes != 0 && poolBytes < Pool.MIN_BYTES) {
      throw new ParameterException(
          spec.commandLine(), "--pool-size must be at least " + ByteSize.format(Pool.MIN_BYTES));
    }
    if (cores < 1) {
      throw new ParameterException(spec.commandLine(), "--cores must be at least 1");
    }
    PrintWriter out = spec.commandLine().getOut();
    DoctorReport report = new DoctorReport(out);
    settings.put("spark.shuffle.manager", "org.apache.spark.shuffle.rpmem.RpmemShuffleManager");
    try {
      examine(report);
    } catch (IOException e) {
      report.fail(e.getMessage());
      report.note("the remaining checks depend on this one");
    }
    report.summarize();
    out.printf("%nSuggested settings for spark-defaults.conf:%n");
    settings.forEach((key, value) -> out.printf("%-36s %s%n", key, value));
    return report.hasFailures() ? ExitCode.SOFTWARE : ExitCode.OK;
  }

  private void examine(DoctorReport report) throws IOException {
    report.section("Libraries");
    report.ok("Java %s on %s".formatted(Runtime.version(), System.getProperty("os.arch")));
    NativeLibrary.load();
    report.ok("native library %s, with libpmemobj".formatted(NativeLibrary.buildId()));
    NetworkChecks network = new NetworkChecks(report, layout, new IoBudget(cores, 0));
    network.library(Libfabric.version());

    report.section("Providers and cards");
    String ownHost = host == null ? ownAddress() : host.strip();
    Optional<Fabric> fabric = network.cards(options, ownHost);
    fabric.ifPresent(this::suggestNetwork);

    report.section("DAX");
    MediaChecks media = new MediaChecks(report, layout);
    List<Path> dax = media.dax();

    report.section("Space for the pool");
    List<Path> entries =
        poolDirs.stream().map(String::strip).filter(s -> !s.isEmpty()).map(Path::of).toList();
    List<Device> devices = media.pool(entries, poolBytes, localDir);
    suggestPool(entries, dax, devices);

    report.section("Locked memory (ulimit -l)");
    if (fabric.isPresent()) {
      network.memlock(
          fabric.get().pinsMemory(),
          Memlock.limitBytes(),
          MediaChecks.pinnedBytes(devices, poolBytes) * fabric.get().cardCount());
    } else {
      report.note("not checked, for lack of a card");
    }

    report.section("Descriptors (ulimit -n) and native memory");
    var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    network.peers(
        fabric.filter(Fabric::pinsMemory).isPresent(), system.getMaxFileDescriptorCount());

    report.section("NUMA");
    if (new NumaCheck(report, layout).run(Numa.currentNode())) {
      Path home = Path.of(System.getProperty("rpmem.home", "dist")).toAbsolutePath();
      settings.put("spark.executorEnv.JAVA_HOME", home.resolve("numa").toString());
      settings.put("spark.executorEnv.RPMEM_JAVA_HOME", System.getProperty("java.home"));
    }

    report.section("Loopback read");
    if (fabric.isPresent() && !devices.isEmpty()) {
      new LoopbackCheck(report, options, ownHost, localDir).run(devices);
    } else {
      report.note("not tried, for lack of a card or of a free place for the pool");
    }
  }

  private void suggestNetwork(Fabric fabric) {
    settings.put(PREFIX + "provider", fabric.provider());
    if (!options.interfaces.isEmpty()) {
      settings.put(PREFIX + "interface", String.join(",", options.interfaces));
    }
  }

  private void suggestPool(List<Path> entries, List<Path> dax, List<Device> usable) {
    List<Path> places = entries.isEmpty() ? MediaChecks.worthNaming(dax, usable) : entries;
    if (!places.isEmpty()) {
      settings.put(
          PREFIX + "pool.dir",
          places.stream().map(path -> path.toAbsolutePath().toString()).collect(joining(",")));
    }
    if (poolBytes > 0) {
      settings.put(PREFIX + "pool.size", (poolBytes >> 20) + "m");
    }
  }

  private static String ownAddress() throws IOException {
    try {
      return InetAddress.getLocalHost().getHostAddress();
    } catch (UnknownHostException e) {
      throw new IOException(
          "This host's name does not resolve (%s). Add it to /etc/hosts, or set SPARK_LOCAL_IP."
              .formatted(e.getMessage()),
          e);
    }
  }
}
