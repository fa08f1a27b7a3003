package io.rpmem.it.servers;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.rpmem.it.driver.Await;
import io.rpmem.it.driver.Settings;
import io.rpmem.it.launch.SparkInstall;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The servers of one test class. Closing it kills them and removes their pools. */
public final class Servers {
  private final SparkInstall spark;
  private final Path folder;
  private final List<Server> servers = new ArrayList<>();
  private ZooKeeper zooKeeper;
  private Path secretFile;

  public Servers(SparkInstall spark, String name) throws IOException {
    this.spark = spark;
    this.folder = spark.folder(name);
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
  public ZooKeeper startZooKeeper() throws Exception {
    zooKeeper = new ZooKeeper(spark.home(), folder, Service.freePort());
    zooKeeper.start();
    return zooKeeper;
  }

  /** Adds a server on loopback, without starting it. */
  public Server add() throws IOException {
    return add(List.of());
  }

  /** The prefix is a command that runs the server. */
  public Server add(List<String> prefix, String... moreFlags) throws IOException {
    return add(prefix, "127.0.0.1", Service.freePort(), moreFlags);
  }

  public Server add(List<String> prefix, String host, int port, String... moreFlags)
      throws IOException {
    List<String> flags = new ArrayList<>(secretFlag());
    flags.addAll(List.of(moreFlags));
    if (zooKeeper != null) {
      flags.add("--zookeeper=" + zooKeeper.url());
    }
    servers.add(new Server(folder.resolve("server-" + servers.size()), prefix, host, port, flags));
    return servers.get(servers.size() - 1);
  }

  public List<Server> all() {
    return List.copyOf(servers);
  }

  /** Starts those that are not running, side by side. */
  public void start() throws Exception {
    for (Server server : servers) {
      server.spawn();
    }
    for (Server server : servers) {
      server.start();
    }
  }

  public List<String> addresses() {
    return servers.stream().map(Server::address).collect(Collectors.toList());
  }

  /** Adds what an application needs to use these servers, with every accelerator on. */
  public Settings use(Settings base, String placement) {
    Settings settings =
        base.rpmem("store", placement)
            .rpmem("servers", zooKeeper == null ? String.join(",", addresses()) : zooKeeper.url())
            .rpmem("sortAtStore", true)
            .rpmem("serverTimeout", "3s");
    return secretFile == null ? settings : settings.rpmem("secretFile", secretFile);
  }

  /** Returns the sum of some figures of {@code rpmem status --json}, for each server. */
  public List<Long> status(String... fields) throws Exception {
    List<String> line = new ArrayList<>(List.of(Server.RPMEM, "status", "--json"));
    line.add("--servers=" + String.join(",", addresses()));
    line.addAll(secretFlag());
    Path report = folder.resolve("status.json");
    Path log = folder.resolve("status.log");
    Process status =
        Service.quick(line).redirectOutput(report.toFile()).redirectError(log.toFile()).start();
    try {
      assertThat(status.waitFor(1, TimeUnit.MINUTES)).as("ended; see %s", log).isTrue();
      assertThat(status.exitValue()).as("exit status; see %s and %s", report, log).isZero();
    } finally {
      status.destroyForcibly();
    }
    List<Long> figures = new ArrayList<>();
    for (JsonNode server : new ObjectMapper().readTree(report.toFile()).required("servers")) {
      figures.add(Stream.of(fields).mapToLong(field -> server.required(field).asLong()).sum());
    }
    assertThat(figures).hasSameSizeAs(servers);
    return figures;
  }

  public long total(String... fields) throws Exception {
    return status(fields).stream().mapToLong(figure -> figure).sum();
  }

  /** Waits until the servers hold that many maps between them, every copy counted. */
  public void awaitMaps(long count) throws Exception {
    Await.passing(() -> assertThat(total("maps")).as("maps on servers").isEqualTo(count));
  }

  private List<String> secretFlag() {
    return secretFile == null ? List.of() : List.of("--secret-file=" + secretFile);
  }

  public void close() throws IOException, InterruptedException {
    for (Server server : servers) {
      server.wipe();
    }
    if (zooKeeper != null) {
      zooKeeper.kill();
    }
  }
}
