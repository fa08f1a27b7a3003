package io.rpmem.store.client;

import io.rpmem.store.members.HostPort;
import io.rpmem.transport.OwnAddresses;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** Tells the listed servers of this host from the others. Thread-safe. */
final class OwnHost implements Predicate<HostPort> {
  private final String name;
  private final Map<String, Boolean> known = new ConcurrentHashMap<>();

  OwnHost(String name) {
    this.name = name;
  }

  /** Where this host's daemon listens if nothing says otherwise. */
  String defaultServers() {
    return new HostPort(name, HostPort.DEFAULT_PORT)
        + ","
        + new HostPort("localhost", HostPort.DEFAULT_PORT);
  }

  @Override
  public boolean test(HostPort server) {
    return server.host().equalsIgnoreCase(name)
        || known.computeIfAbsent(server.host(), host -> OwnAddresses.named(host).isPresent());
  }
}
