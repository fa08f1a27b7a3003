package org.apache.spark.shuffle.rpmem.executor;

import io.rpmem.store.client.MapStore;
import io.rpmem.store.client.ServerClient;
import io.rpmem.store.client.StoreClient;
import io.rpmem.store.client.StoreConfig;
import io.rpmem.store.cluster.Application;
import java.io.IOException;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.shuffle.rpmem.settings.ServerSettings;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An executor's embedded store and its client of the servers, each opened when it is first needed.
 * Any thread may call it.
 */
final class Stores implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Stores.class);

  private final StoreConfig config;
  private final Runnable onPressure;
  private volatile StoreClient embedded;
  private volatile ServerClient servers;
  private boolean closed;

  Stores(StoreConfig config, Runnable onPressure) {
    this.config = config;
    this.onPressure = onPressure;
  }

  /** The label starts the line that is logged when it opens. */
  synchronized void openEmbedded(String label) throws IOException {
    if (embedded == null) {
      requireOpen();
      embedded = StoreClient.embedded(config, onPressure);
      LOG.info("{}: {}", label, embedded.describe());
    }
  }

  synchronized ServerClient openServers(Application application, ServerSettings settings)
      throws IOException {
    if (servers == null) {
      requireOpen();
      servers =
          settings.pooled()
              ? ServerClient.pool(
                  config, application, settings.replicas(), settings.access(), onPressure)
              : ServerClient.node(
                  config, application, settings.servers(), settings.access(), onPressure);
      servers.setMerging(settings.merge());
    }
    return servers;
  }

  /** Null until it is opened. */
  StoreClient embedded() {
    return embedded;
  }

  /** Null until it is opened. */
  ServerClient servers() {
    return servers;
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("RPMem Shuffle has stopped");
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    Stream.of(servers, embedded).filter(Objects::nonNull).forEach(MapStore::close);
  }
}
