package io.rpmem.bench.servers;

import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.ServerAdmin;
import io.rpmem.client.members.HostPort;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.testkit.Network;
import io.rpmem.testkit.ServerProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** A server at the far end of a shaped link, and clients of it at the near end. */
public final class FarServer implements AutoCloseable {
  /** An application is gone almost as soon as its clients are. */
  private static final Duration LEASE = Duration.ofMillis(100);

  private final Network link;
  private final ServerProcess process;

  public FarServer(Network link, Path dist, Path scratch, long poolBytes, String... flags)
      throws IOException {
    this.link = link;
    String[] all =
        Stream.concat(Stream.of("--insecure", "--interface=" + link.cards()), Stream.of(flags))
            .toArray(String[]::new);
    this.process =
        ServerProcess.onTmpfs(
            link.on(0), dist, scratch.getParent(), link.address(0), poolBytes, all);
  }

  /** What a Spark application needs to use it. */
  public Map<String, String> conf() {
    return Map.of(
        "spark.shuffle.rpmem.store",
        "pool",
        "spark.shuffle.rpmem.servers",
        process.address(),
        "spark.shuffle.rpmem.replicas",
        "1",
        "spark.shuffle.rpmem.interface",
        link.ownAddress());
  }

  public double cpuSeconds() {
    return process.cpuSeconds();
  }

  public Application newApplication(String name) {
    return new Application(name, UUID.randomUUID(), process.address(), LEASE);
  }

  /** Like an executor, it has connections and buffers of its own. */
  public RemoteStore connect(Application application) throws IOException {
    return BareClients.open(application, link.ownAddress(), link.cards());
  }

  public ServerStatus status() throws IOException {
    try (ServerAdmin admin = new ServerAdmin(BareClients.ACCESS)) {
      return admin.status(HostPort.parse(process.address()));
    }
  }

  @Override
  public void close() {
    process.close();
  }
}
