package io.rpmem.bench.servers;

import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.Application;
import io.rpmem.client.read.RetryPolicy;
import io.rpmem.client.store.ClientConfig;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.client.store.StoreClient;
import io.rpmem.testkit.ServerProcess;
import io.rpmem.transport.PortRange;
import io.rpmem.transport.TransportConfig;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Clients for studies that need no Spark. They map nothing. */
public final class BareClients {
  public static final Duration TIMEOUT = Duration.ofSeconds(60);
  static final Access ACCESS = new Access(Optional.empty(), TIMEOUT, TIMEOUT);

  private BareClients() {}

  static Application application(String name, ServerProcess server) {
    return new Application(name, UUID.randomUUID(), server.address(), TIMEOUT);
  }

  /** {@code host} is the client's own address. */
  public static StoreClient client(String host) {
    return client(host, host);
  }

  private static StoreClient client(String host, String cards) {
    var transport = new TransportConfig("auto", host, List.of(cards), PortRange.ANY, TIMEOUT);
    return new StoreClient(new ClientConfig(transport, false, 0, RetryPolicy.NONE));
  }

  /** Keeps one copy. */
  static RemoteStore open(Application application, String host) throws IOException {
    return open(application, host, host);
  }

  static RemoteStore open(Application application, String host, String cards) throws IOException {
    try (var client = client(host, cards)) {
      return client.pool(application, 1, ACCESS, () -> {});
    }
  }
}
