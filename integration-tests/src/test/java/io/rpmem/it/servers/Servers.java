package io.rpmem.it.servers;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rpmem.it.driver.SparkSettings;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.SparkInstall;
import io.rpmem.testkit.Await;
import io.rpmem.testkit.ServerProcess;
import io.rpmem.testkit.Service;
import io.rpmem.testkit.ZooKeeperProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The servers of one test class. Closing it kills them and removes their pools. */
public final class Servers {
  public static final int POOL_MIB = 64;

  private final Drivers drivers;
  private final Path folder;
  private final List<ServerProcess> servers = new ArrayList<>();
  private ZooKeeperProcess zooKeeper;
  private Path secretFile;
  private boolean onDisk;

  public Servers(Drivers drivers, String name) throws IOException {
    this.drivers = drivers;
    this.folder = drivers.spark().folder(name);
  }

  /** Servers that are added from now on have their pools on a disk, and not on tmpfs. */
  public void keepPoolsOnDisk() {
    onDisk = true;
  }

  /** Servers that are added from now on ask for a secret. */
  public void requireSecret() throws IOException {
    secretFile = secretFile("secret", "the secret that only these servers have");
  }

  public Path secretFile(String name, String secret) throws IOException {
    var ownerOnly = PosixFilePermissions.fromString("rw-------");
    Path file = Files.writeString(folder.resolve(name), secret + "\n");
    return Files.setPosixFilePermissions(file, ownerOnly);
  }

  /** Servers that are added from now on register there. */
  public ZooKeeperProcess startZooKeeper() throws Exception {
    zooKeeper = new ZooKeeperProcess(folder, drivers.spark().home().resolve("jars") + "/*");
    return zooKeeper;
  }

  /** Adds a server on loopback, without starting it. */
  public ServerProcess add() throws IOException {
    return add(List.of());
  }

  /** The prefix is a command that runs the server. */
  public ServerProcess add(List<String> prefix, String... moreFlags) throws IOException {
    return add(prefix, "127.0.0.1", Service.freePort(), moreFlags);
  }

  public ServerProcess add(List<String> prefix, String host, int port, String... moreFlags)
      throws IOException {
    List<String> flags = new ArrayList<>(secretFlag());
    flags.add("--timeout=3s");
    flags.addAll(List.of(moreFlags));
    if (zooKeeper != null) {
      flags.add("--zookeeper=" + zooKeeper.url("/rpmem/test"));
    }
    Path own = folder.resolve("server-" + servers.size());
    Path poolDir = onDisk ? own.resolve("pool") : drivers.poolFolder("server");
    var storage = new ServerProcess.Storage(poolDir, (long) POOL_MIB << 20, own);
    servers.add(new ServerProcess(rpmem(prefix), storage, host, port, flags));
    return servers.get(servers.size() - 1);
  }

  public List<ServerProcess> all() {
    return List.copyOf(servers);
  }

  /** Starts those that are not running, side by side. */
  public void start() throws Exception {
    for (ServerProcess server : servers) {
      server.spawn();
    }
    for (ServerProcess server : servers) {
      server.start();
    }
  }

  public List<String> addresses() {
    return servers.stream().map(ServerProcess::address).collect(Collectors.toList());
  }

  /** Adds what an application needs to use these servers, with every accelerator on. */
  public SparkSettings use(SparkSettings base, String placement) {
    SparkSettings settings =
        base.rpmem("store", placement)
            .rpmem(
                "servers",
                zooKeeper == null ? String.join(",", addresses()) : zooKeeper.url("/rpmem/test"))
            .rpmem("sortAtStore", true)
            .rpmem("serverTimeout", "3s");
    return secretFile == null ? settings : settings.rpmem("secretFile", secretFile);
  }

  /** Starts a ZooKeeper and two servers that take files, and returns the settings for those. */
  public SparkSettings startFileSystem() throws Exception {
    startZooKeeper();
    add(List.of(), "--client-data=accept");
    add(List.of(), "--client-data=accept");
    start();
    return new SparkSettings(Map.of("spark.hadoop.fs.rpmem.servers", zooKeeper.url("/rpmem/test")));
  }

  /** Returns the sum of some figures of {@code rpmem status --json}, for each server. */
  public List<Long> status(String... fields) throws Exception {
    List<Long> figures = new ArrayList<>();
    for (JsonNode server : report().required("servers")) {
      figures.add(Stream.of(fields).mapToLong(field -> server.required(field).asLong()).sum());
    }
    assertThat(figures).hasSameSizeAs(servers);
    return figures;
  }

  public JsonNode report() throws Exception {
    List<String> line = rpmem(List.of());
    line.addAll(List.of("status", "--json"));
    line.add("--servers=" + String.join(",", addresses()));
    line.addAll(secretFlag());
    Path report = folder.resolve("status.json");
    Path log = folder.resolve("status.log");
    Process status =
        new ProcessBuilder(line)
            .redirectOutput(report.toFile())
            .redirectError(log.toFile())
            .start();
    try {
      assertThat(status.waitFor(1, TimeUnit.MINUTES)).as("ended; see %s", log).isTrue();
      assertThat(status.exitValue()).as("exit status; see %s and %s", report, log).isZero();
    } finally {
      status.destroyForcibly();
    }
    return new ObjectMapper().readTree(report.toFile());
  }

  public long total(String... fields) throws Exception {
    return status(fields).stream().mapToLong(figure -> figure).sum();
  }

  /** Waits until the servers hold that many maps between them, every copy counted. */
  public void awaitMaps(long count) throws Exception {
    Await.passing(() -> assertThat(total("maps")).as("maps on servers").isEqualTo(count));
  }

  private static List<String> rpmem(List<String> prefix) {
    List<String> line = new ArrayList<>(prefix);
    line.addAll(
        List.of(
            "env",
            "JAVA_HOME=" + System.getProperty("java.home"),
            "JAVA_TOOL_OPTIONS=" + SparkInstall.rpmemOptions(),
            SparkInstall.rpmem()));
    return line;
  }

  private List<String> secretFlag() {
    return secretFile == null ? List.of() : List.of("--secret-file=" + secretFile);
  }

  public void close() {
    for (ServerProcess server : servers) {
      server.wipe();
    }
    if (zooKeeper != null) {
      zooKeeper.kill();
    }
  }
}
