package org.apache.spark.shuffle.rpmem.driver;

import io.rpmem.format.GroupId;
import io.rpmem.format.ObjectId;
import io.rpmem.store.pool.PoolSweeper;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.shuffle.rpmem.env.ServerTicket;
import org.apache.spark.shuffle.rpmem.env.ServiceRegistry;
import org.apache.spark.shuffle.rpmem.metrics.CountersAccumulator;
import org.apache.spark.shuffle.rpmem.metrics.StoreUse;
import org.apache.spark.shuffle.rpmem.rpc.RpcMessage;
import org.apache.spark.shuffle.rpmem.rpc.RpcPeer;
import org.apache.spark.shuffle.rpmem.settings.Settings;
import org.apache.spark.shuffle.rpmem.status.MetricsListener;
import org.apache.spark.shuffle.rpmem.ui.Tab;

/**
 * All that runs on the driver, from an application's first shuffle or use of a cache. Any thread
 * may call it.
 */
public final class ShuffleDriver implements AutoCloseable {
  /**
   * In Spark's shared queue, a user's slow listener would delay our events, or get them dropped.
   */
  public static final String LISTENER_QUEUE = "rpmem";

  // Under the embedded store mode, both are empty.
  private final Optional<DriverServers> servers;
  private final Optional<DriverFolder> folder;
  // Empty if the application has neither a UI nor an event log.
  private final Optional<MetricsListener> metrics;
  private final GcTrigger gc = new GcTrigger();
  private final DriverListener listener;
  private final PoolSweeper sweeper;
  private final ServiceRegistry services = new ServiceRegistry();

  public ShuffleDriver(SparkContext spark, Settings settings) throws IOException {
    // This comes first: a wrong setting fails here, and the next shuffle tries again.
    servers =
        settings.servers().isPresent()
            ? Optional.of(new DriverServers(spark, settings.servers().get()))
            : Optional.empty();
    folder =
        settings.fileSystemDir().isPresent()
            ? Optional.of(new DriverFolder(spark, settings))
            : Optional.empty();
    if (settings.outputOutlivesExecutors()) {
      ReliableShuffleIo.warnIfUnused(spark);
    }
    listener = new DriverListener(servers, folder, gc);
    spark.listenerBus().addToQueue(listener, LISTENER_QUEUE);
    metrics = MetricsListener.install(spark, LISTENER_QUEUE);
    if (spark.ui().isDefined()) {
      Tab.attach(spark.ui().get(), metrics.orElseThrow()::snapshot);
    }
    if (metrics.isPresent() && servers.isPresent()) {
      metrics.get().pollServers(servers.get().application.name(), servers.get().lease::statuses);
    }
    // An executor on this host may be killed with no other store left to delete its pool.
    sweeper = PoolSweeper.start(settings.poolDirs(), List.of());
    RpcPeer.listen(spark.env(), RpcPeer.DRIVER, this::receive);
  }

  private void receive(RpcMessage message, RpcPeer replyTo) {
    if (message instanceof RpcMessage.RegisterExecutor executor) {
      listener.addExecutor(executor.executorId(), replyTo);
    } else if (message instanceof RpcMessage.RegisterDaemon daemon) {
      keepAlive(daemon.address());
    } else if (message instanceof RpcMessage.RequestGc) {
      gc.request();
    } else if (message instanceof StoreUse use) {
      metrics.orElseThrow().update(use);
    }
  }

  /**
   * Returns false if a new shuffle is left to stock Spark.
   *
   * @throws IOException if no server answers within the deadline, and there is no fallback
   */
  public boolean acceptsShuffle() throws IOException {
    return servers.isEmpty() || servers.get().acceptsShuffle();
  }

  /** What a new shuffle's tasks show to the servers, if there are any. */
  public Optional<ServerTicket> ticket() {
    return servers.map(DriverServers::ticket);
  }

  /** Where a new shuffle's tasks keep their output, if that is on a file system. */
  public Optional<String> folder() {
    return folder.map(own -> own.uri);
  }

  /** What a new shuffle's tasks add their counts to, if anything would show them. */
  public Optional<CountersAccumulator> newCounters(int shuffleId) {
    return metrics.map(kept -> kept.newCounters(shuffleId));
  }

  public Optional<MetricsListener> metrics() {
    return metrics;
  }

  public ServiceRegistry services() {
    return services;
  }

  /** Holds the application's lease on a server that need not be listed. */
  public void keepAlive(String server) {
    servers.orElseThrow().keepAlive(server);
  }

  /** Drops the application's own cache of the tables at or under that path, or of all for "". */
  public void deleteCached(String path) throws IOException {
    if (servers.isPresent()) {
      servers.get().lease.deleteCached(path);
    } else {
      listener.tellExecutors(new RpcMessage.DeleteCached(path), true);
    }
  }

  /** Frees an object that the executor with that id has written. */
  public void delete(ObjectId id, String writerId) {
    listener.delete(id, writerId);
  }

  /** Frees a group that is never used again. It can wait for executors, but not for servers. */
  public void deleteGroup(GroupId group, boolean waits) {
    if (servers.isPresent()) {
      servers.get().lease.deleteGroup(group);
    } else {
      listener.tellExecutors(new RpcMessage.DeleteGroup(group.kind(), group.group()), waits);
    }
  }

  public void deleteShuffle(int shuffleId) {
    listener.forgetShuffle(shuffleId);
    servers.ifPresent(them -> them.lease.deleteGroup(GroupId.ofShuffle(shuffleId)));
    folder.ifPresent(own -> own.store.deleteGroup(GroupId.ofShuffle(shuffleId)));
  }

  @Override
  public void close() {
    services.close();
    metrics.ifPresent(MetricsListener::close);
    servers.ifPresent(them -> them.lease.close());
    folder.ifPresent(DriverFolder::close);
    sweeper.close();
    sweeper.sweep();
  }
}
