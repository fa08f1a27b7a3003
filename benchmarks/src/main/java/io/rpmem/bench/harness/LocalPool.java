package io.rpmem.bench.harness;

import io.rpmem.bench.servers.LoopbackServers;
import io.rpmem.testkit.ServerProcess;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Servers on this machine's loopback. They share its cores with the executors. */
final class LocalPool implements AutoCloseable {
  static final String PREFIX = "spark.shuffle.rpmem.";

  private final LoopbackServers servers;

  LocalPool(Cluster cluster, int count, long poolBytes) throws IOException {
    if (!cluster.isLocal()) {
      throw new RunFailedException(
          "this work starts servers on this machine's loopback, so it cannot run with --master.");
    }
    servers =
        LoopbackServers.start(
            List.of(), cluster.dist(), cluster.scratch().getParent(), count, poolBytes);
  }

  /** The settings that use these servers. {@code more} are pairs of our names and their values. */
  Map<String, String> conf(String store, int replicas, String... more) {
    Map<String, String> conf = new HashMap<>();
    conf.put(PREFIX + "store", store);
    conf.put(PREFIX + "servers", servers.addresses());
    conf.put(PREFIX + "replicas", Integer.toString(replicas));
    for (int at = 0; at < more.length; at += 2) {
      conf.put(PREFIX + more[at], more[at + 1]);
    }
    return conf;
  }

  double cpuSeconds() {
    return servers.processes().stream().mapToDouble(ServerProcess::cpuSeconds).sum();
  }

  @Override
  public void close() {
    servers.close();
  }
}
