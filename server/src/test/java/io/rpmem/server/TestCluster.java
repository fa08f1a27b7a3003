package io.rpmem.server;

import static io.rpmem.client.store.TestStores.MIB;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.Dialer;
import io.rpmem.client.cluster.LeaseHolder;
import io.rpmem.client.cluster.ServerAdmin;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.client.members.HostPort;
import io.rpmem.client.read.RetryPolicy;
import io.rpmem.client.store.ClientConfig;
import io.rpmem.client.store.EmbeddedStore;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.client.store.StoreClient;
import io.rpmem.client.store.StoreConfig;
import io.rpmem.client.store.TestStores;
import io.rpmem.format.GroupId;
import io.rpmem.server.clientdata.ClientData;
import io.rpmem.store.pool.PrivateFiles;
import io.rpmem.store.protocol.Limits;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.testkit.Await;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.PortRange;
import io.rpmem.transport.TransportConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** Starts the servers and clients of one test, in this process. {@link TestStores} removes them. */
final class TestCluster {
  static final Duration SERVER_TIMEOUT = TestStores.SHORT_TIMEOUT;

  private static final List<String> INTERFACES =
      List.of(TestStores.INTERFACE.isEmpty() ? "lo" : TestStores.INTERFACE);

  private final TestStores stores;
  final List<Node> nodes = new ArrayList<>();
  Optional<Path> secretFile = Optional.empty();
  List<String> interfaces = INTERFACES;

  TestCluster(TestStores stores) {
    this.stores = stores;
  }

  /** One server, which keeps its port and its directories when it restarts. */
  final class Node {
    List<Path> poolDirs = List.of(stores.directoryIn(TestStores.SHARED_MEMORY));
    Path overflowDir = stores.diskDirectory();
    long poolBytes = 32 * MIB;
    String host = "127.0.0." + (nodes.size() + 1);
    int port;
    int maxConnections = 100;
    Duration timeout = SERVER_TIMEOUT;
    Duration repairDelay = Duration.ofHours(1);
    Function<String, Limits> limits = name -> Limits.NONE;
    ClientData clientData = ClientData.ACCEPT;
    Optional<Path> formerOverflowDir = Optional.empty();
    Server server;

    Node() throws IOException {
      nodes.add(this);
    }

    Node start() throws IOException {
      server =
          stores.closeLater(
              Server.start(
                  new ServerConfig(
                      poolDirs.stream().map(Path::toString).toList(),
                      poolBytes,
                      List.of(overflowDir),
                      host,
                      port,
                      TestStores.PROVIDER,
                      interfaces,
                      PortRange.ANY,
                      secretFile,
                      false,
                      maxConnections,
                      timeout,
                      repairDelay,
                      clientData,
                      formerOverflowDir),
                  limits));
      port = server.address().port();
      return this;
    }

    void stop() {
      server.close();
    }

    void restart() throws IOException {
      stop();
      start();
    }

    HostPort address() {
      return new HostPort(host, port);
    }

    boolean isIn(String addresses) {
      return addresses.contains(address() + "/");
    }

    ServerStatus status() throws IOException {
      try (ServerAdmin admin = new ServerAdmin(access())) {
        return admin.status(address());
      }
    }

    ServerStatus drain(boolean on) throws IOException {
      try (ServerAdmin admin = new ServerAdmin(access())) {
        return admin.drain(address(), on);
      }
    }

    List<Path> overflowFiles() throws IOException {
      List<Path> files = new ArrayList<>();
      for (Path folder : PrivateFiles.list(overflowDir, "*")) {
        files.addAll(PrivateFiles.list(folder, "*.{map,record}"));
      }
      return files;
    }

    void awaitMaps(long count) throws Exception {
      Await.until(address() + " has " + count + " maps", () -> status().maps() == count);
    }
  }

  Node node() throws IOException {
    return new Node();
  }

  TestCluster start(int count, Consumer<Node> change) throws IOException {
    for (int i = 0; i < count; i++) {
      Node node = node();
      change.accept(node);
      node.start();
    }
    return this;
  }

  String list() {
    return nodes.stream().map(node -> node.address().toString()).collect(joining(","));
  }

  long maps(List<Node> some) throws IOException {
    long maps = 0;
    for (Node node : some) {
      maps += node.status().maps();
    }
    return maps;
  }

  Access access() {
    return new Access(secretFile, SERVER_TIMEOUT, Duration.ofSeconds(60));
  }

  Application application(String name) {
    return new Application(name, UUID.randomUUID(), list(), Duration.ofHours(1));
  }

  RemoteStore pool(Application application, int replicas) throws IOException {
    return stores.closeLater(client(false).pool(application, replicas, access(), () -> {}));
  }

  RemoteStore local(Application application, boolean mapping) throws IOException {
    return stores.closeLater(client(mapping).node(application, list(), access(), () -> {}));
  }

  LeaseHolder keeper(Application application) throws IOException {
    return keeper(application, shuffleId -> true);
  }

  LeaseHolder keeper(Application application, Predicate<GroupId> isInUse) throws IOException {
    LeaseHolder keeper = new LeaseHolder(application, list(), access(), isInUse);
    keeper.awaitServer();
    assertThat(keeper.hasLiveServer()).isTrue();
    return stores.closeLater(keeper);
  }

  /** A bare connection, for what no client would send. */
  ServerLink link(Node node, Optional<Application> application) throws IOException {
    return stores
        .closeLater(new Dialer(access()))
        .dial(node.address(), application.map(one -> one.attach(access())))
        .await();
  }

  static Fabric fabric() throws IOException {
    return Fabric.select(
        new TransportConfig(
            TestStores.PROVIDER, "127.0.0.1", INTERFACES, PortRange.ANY, SERVER_TIMEOUT));
  }

  StoreClient client(boolean mapping) {
    return client(mapping, RetryPolicy.NONE);
  }

  StoreClient client(boolean mapping, RetryPolicy retries) {
    var transport =
        new TransportConfig(
            TestStores.PROVIDER, "127.0.0.1", interfaces, PortRange.ANY, SERVER_TIMEOUT);
    return stores.closeLater(new StoreClient(new ClientConfig(transport, mapping, MIB, retries)));
  }

  /** An executor's own store, with a pool of 8 MiB. */
  EmbeddedStore embed(StoreClient client, Path poolDir, Path overflowDir) throws IOException {
    var config =
        new StoreConfig(
            List.of(poolDir.toString()),
            8 * MIB,
            List.of(overflowDir),
            SERVER_TIMEOUT,
            Optional.empty(),
            "test",
            0);
    return stores.closeLater(client.embed(config, () -> {}));
  }
}
