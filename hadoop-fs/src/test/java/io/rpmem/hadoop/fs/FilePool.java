package io.rpmem.hadoop.fs;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.cli.Main;
import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.AccessNames;
import io.rpmem.client.cluster.ServerAdmin;
import io.rpmem.client.members.HostPort;
import io.rpmem.client.tree.TreeNodes;
import io.rpmem.client.tree.TreeSession;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.testkit.Await;
import io.rpmem.testkit.Child;
import io.rpmem.testkit.ServerProcess;
import io.rpmem.testkit.Service;
import io.rpmem.testkit.ZooKeeperProcess;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;

/** A ZooKeeper and the servers that register there, each in a process of its own. */
final class FilePool implements AutoCloseable {
  static final int MIB = 1 << 20;
  static final String ACCEPT = "--client-data=accept";

  /** The server's libraries only slow a start that has to search Hadoop's too. */
  static final String CLASS_PATH =
      Stream.of(Child.CLASS_PATH.split(":"))
          .filter(entry -> !entry.contains("/org/apache/hadoop/"))
          .collect(joining(":"));

  final ZooKeeperProcess zooKeeper;
  final List<ServerProcess> servers = new ArrayList<>();
  private final Path folder;
  private final List<FileSystem> opened = new ArrayList<>();

  /** The folder is on tmpfs. */
  FilePool(Path folder, int count, String... flags) throws IOException {
    this.folder = folder;
    zooKeeper = new ZooKeeperProcess(folder, CLASS_PATH);
    while (servers.size() < count) {
      add(flags).spawn();
    }
    startAll();
  }

  /** Does not start it. */
  ServerProcess add(String... flags) throws IOException {
    Path own = folder.resolve("server-" + servers.size());
    List<String> all =
        new ArrayList<>(List.of("--zookeeper=" + url(), "--timeout=4s", "--repair-delay=2s"));
    all.addAll(List.of(flags));
    servers.add(
        new ServerProcess(
            Child.javaCommand(CLASS_PATH, Main.class.getName()),
            new ServerProcess.Storage(own.resolve("pool"), 64 * MIB, own),
            "127.0.0." + (servers.size() + 1),
            Service.freePort(),
            all));
    return servers.get(servers.size() - 1);
  }

  void startAll() throws IOException {
    zooKeeper.start();
    for (ServerProcess server : servers) {
      server.start();
    }
  }

  String url() {
    return zooKeeper.url("/rpmem");
  }

  /** Each setting is {@code name=value}, less {@code fs.rpmem.}. */
  static Configuration conf(String url, String... settings) {
    var conf = new Configuration();
    conf.set("fs.rpmem.servers", url);
    conf.set("fs.rpmem.sameHostMapping", "false");
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      conf.set("fs.rpmem." + parts[0], parts[1]);
    }
    return conf;
  }

  FileSystem open(String name, String... settings) throws IOException {
    FileSystem fs = FileSystem.newInstance(URI.create("rpmem://" + name), conf(url(), settings));
    opened.add(fs);
    return fs;
  }

  static ServerAdmin admin() throws IOException {
    return new ServerAdmin(new Access(Optional.empty(), Duration.ofSeconds(10), AccessNames.FLAGS));
  }

  /** Every copy counts, on the servers that run. */
  long blocks(String name) throws IOException {
    long blocks = 0;
    try (ServerAdmin admin = admin()) {
      for (ServerProcess server : servers.stream().filter(Service::isRunning).toList()) {
        blocks +=
            admin.status(HostPort.parse(server.address())).applications().stream()
                .filter(use -> use.name().equals("rpmem://" + name))
                .mapToLong(ServerStatus.Use::maps)
                .sum();
      }
    }
    return blocks;
  }

  void awaitBlocks(String name, long count) throws Exception {
    Await.passing(() -> assertThat(blocks(name)).as("blocks on the servers").isEqualTo(count));
  }

  /** How many files and directories ZooKeeper has, whether or not a path leads to them. */
  int inodes(String name) throws IOException {
    try (var session =
        TreeSession.open(
            url(), new Access(Optional.empty(), Duration.ofSeconds(10), AccessNames.FLAGS))) {
      String inodes = TreeNodes.find(session, name).orElseThrow().inodes();
      return session.retry(calls -> calls.stat(inodes).join()).orElseThrow().getNumChildren();
    }
  }

  @Override
  public void close() throws IOException {
    for (FileSystem fs : opened) {
      fs.close();
    }
    servers.forEach(ServerProcess::close);
    zooKeeper.close();
  }
}
