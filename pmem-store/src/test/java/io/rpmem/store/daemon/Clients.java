package io.rpmem.store.daemon;

import io.rpmem.client.RpmemClient;
import io.rpmem.store.client.Stores;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import java.util.SplittableRandom;

/** Opens public clients of one namespace on a test's servers. */
final class Clients {
  /** For calls that are meant to give up. */
  static final Duration BRIEF = Duration.ofMillis(600);

  private final Stores stores;
  private final Cluster cluster;

  Clients(Stores stores, Cluster cluster) {
    this.stores = stores;
    this.cluster = cluster;
  }

  RpmemClient.Builder builder() {
    return builder(cluster.list());
  }

  RpmemClient.Builder builder(String servers) {
    return RpmemClient.builder(servers, "test").provider(Stores.PROVIDER);
  }

  RpmemClient open(int replicas) throws IOException {
    return stores.closeLater(builder().replicas(replicas).connect());
  }

  RpmemClient openHasty(int replicas) throws IOException {
    return stores.closeLater(builder().replicas(replicas).timeout(BRIEF).connect());
  }

  static byte[] bytes(Random random, int count) {
    byte[] bytes = new byte[count];
    new SplittableRandom(random.nextLong()).nextBytes(bytes);
    return bytes;
  }
}
