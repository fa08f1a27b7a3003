package io.rpmem.bench.scale;

import io.rpmem.bench.servers.BareClients;
import io.rpmem.bench.servers.LoopbackServers;
import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.ServerAdmin;
import io.rpmem.client.members.HostPort;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.testkit.Child;
import io.rpmem.testkit.ServerProcess;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Server processes on loopback, and clients of them with Spark's default timeouts and replicas. */
final class ManyServers implements Closeable {
  static final int REPLICAS = 2;
  private static final Access ACCESS =
      new Access(Optional.empty(), Duration.ofSeconds(10), Duration.ofSeconds(120));

  private final LoopbackServers servers;
  private final List<RemoteStore> clients = new ArrayList<>();
  private final ServerAdmin admin;

  ManyServers(Path dist, Path scratch, int count, long poolBytes) throws IOException {
    List<String> launcher = List.of("env", "RPMEM_JAVA_OPTS=" + Child.QUICK_START);
    servers = LoopbackServers.start(launcher, dist, scratch, count, poolBytes);
    admin = new ServerAdmin(ACCESS);
  }

  List<ServerProcess> processes() {
    return servers.processes();
  }

  /** Returns the one executor of a new application. */
  RemoteStore newApplication(String name) throws IOException {
    var application =
        new Application(name, UUID.randomUUID(), servers.addresses(), BareClients.TIMEOUT);
    try (var client = BareClients.client("127.0.0.1")) {
      clients.add(client.pool(application, REPLICAS, ACCESS, () -> {}));
    }
    return clients.get(clients.size() - 1);
  }

  /** What the servers that still run have been asked so far. */
  long requests() throws IOException {
    long requests = 0;
    for (ServerProcess server : processes()) {
      requests += server.isRunning() ? status(server).requests() : 0;
    }
    return requests;
  }

  ServerStatus status(ServerProcess server) throws IOException {
    return admin.status(HostPort.parse(server.address()));
  }

  /** Returns when nothing needs the server. */
  void drain(ServerProcess server) throws IOException, InterruptedException {
    admin.drain(HostPort.parse(server.address()), true);
    while (status(server).underReplicatedMaps() > 0) {
      Thread.sleep(100);
    }
  }

  @Override
  public void close() {
    clients.forEach(RemoteStore::close);
    admin.close();
    servers.close();
  }
}
