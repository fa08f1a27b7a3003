package org.apache.spark.shuffle.rpmem.executor;

import io.rpmem.client.store.MeteredStore;
import io.rpmem.format.GroupId;
import io.rpmem.format.Kind;
import io.rpmem.format.ObjectId;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.rpmem.env.RpmemEnv;
import org.apache.spark.shuffle.rpmem.env.ServerTicket;
import org.apache.spark.shuffle.rpmem.memory.TaskEnd;
import org.apache.spark.shuffle.rpmem.rpc.RpcMessage;
import org.apache.spark.shuffle.rpmem.rpc.RpcPeer;
import org.apache.spark.storage.BlockManagerId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/** What an executor does differently for each value of {@code store}. Any thread may call it. */
abstract class StoreMode {
  private static final Logger LOG = LoggerFactory.getLogger(StoreMode.class);

  final RpmemEnv env;

  private StoreMode(RpmemEnv env) {
    this.env = env;
  }

  static StoreMode of(SparkEnv spark, RpmemEnv env) {
    var servers = env.settings().servers();
    if (servers.isEmpty()) {
      return env.settings().fileSystemDir().isPresent()
          ? new OnFileSystem(spark, env)
          : new Embedded(spark, env);
    }
    return servers.get().pooled()
        ? new Pool(env, servers.get().spillToPool())
        : new Node(env, spark.blockManager().blockManagerId().host());
  }

  /** Returns the store for map output. */
  abstract MeteredStore open(Optional<ServerTicket> ticket, Optional<String> folder)
      throws IOException;

  /** Returns the store for spills, given that for map output. */
  MeteredStore openForSpills(MeteredStore outputs, TaskContext task) throws IOException {
    return env.stores().openEmbedded("RPMem Shuffle's spills");
  }

  void beforeMap() throws IOException {}

  /** Map output has been written or read. */
  void afterTransfer(MeteredStore outputs) {}

  abstract BlockManagerId location(String address);

  /** Outside executors, the driver does it. */
  void deleteShuffle(GroupId shuffle) {}

  private static class Embedded extends StoreMode {
    private final BlockManagerId executor;

    Embedded(SparkEnv spark, RpmemEnv env) {
      super(env);
      executor = spark.blockManager().blockManagerId();
      RpcPeer self = RpcPeer.listen(spark, RpcPeer.EXECUTOR, (message, none) -> receive(message));
      env.driver().send(new RpcMessage.RegisterExecutor(spark.executorId()), self);
    }

    private void receive(RpcMessage message) {
      if (message instanceof RpcMessage.DeleteObject delete) {
        var id = new ObjectId(delete.kind(), delete.group(), delete.number());
        env.stores().embedded().ifPresent(store -> store.delete(id));
      } else if (message instanceof RpcMessage.DeleteGroup delete) {
        env.stores()
            .embedded()
            .ifPresent(store -> store.deleteGroup(delete.kind().group(delete.group())));
      } else if (message instanceof RpcMessage.DeleteCached cached) {
        env.stores().embedded().ifPresent(store -> store.deleteCached(cached.path()));
      }
    }

    @Override
    MeteredStore open(Optional<ServerTicket> ticket, Optional<String> folder) throws IOException {
      return env.stores().openEmbedded("RPMem Shuffle");
    }

    /** It has the executor's own id, so that Spark drops our output when it loses the executor. */
    @Override
    BlockManagerId location(String address) {
      return BlockManagerId.apply(
          executor.executorId(), executor.host(), executor.port(), Option.apply(address));
    }

    @Override
    void deleteShuffle(GroupId shuffle) {
      env.stores().embedded().ifPresent(store -> store.deleteGroup(shuffle));
    }
  }

  /** Caches still use the embedded store. Shuffles and spills do not, and so need no library. */
  private static final class OnFileSystem extends Embedded {
    OnFileSystem(SparkEnv spark, RpmemEnv env) {
      super(spark, env);
    }

    @Override
    MeteredStore open(Optional<ServerTicket> ticket, Optional<String> folder) throws IOException {
      return env.files().openOutputs(folder.orElseThrow());
    }

    @Override
    MeteredStore openForSpills(MeteredStore outputs, TaskContext task) throws IOException {
      MeteredStore spills = env.files().openSpills();
      // Or each task would leave an empty folder.
      TaskEnd.then(task, () -> spills.deleteGroup(Kind.SPILL.group(task.taskAttemptId())));
      return spills;
    }

    /** All of a shuffle's maps have one address, so after a loss Spark computes them all again. */
    @Override
    BlockManagerId location(String address) {
      return ServerLocation.ofReplicas(address);
    }
  }

  private abstract static class OnServers extends StoreMode {
    private final AtomicBoolean logged = new AtomicBoolean();

    OnServers(RpmemEnv env) {
      super(env);
    }

    @Override
    MeteredStore open(Optional<ServerTicket> ticket, Optional<String> folder) throws IOException {
      return env.stores().openRemote(ticket.orElseThrow());
    }

    /** Until now, the servers' medium was not known. */
    @Override
    void afterTransfer(MeteredStore outputs) {
      if (!logged.getAndSet(true)) {
        LOG.info("RPMem Shuffle: {}", outputs.describe());
      }
    }
  }

  private static final class Node extends OnServers {
    private final String host;
    private String registeredDaemon;

    Node(RpmemEnv env, String host) {
      super(env);
      this.host = host;
    }

    /** Waits for the driver, so that output cannot outlive the only process that knows of it. */
    @Override
    void beforeMap() throws IOException {
      String daemon = env.stores().remote().orElseThrow().home();
      synchronized (this) {
        if (!daemon.equals(registeredDaemon)) {
          env.driver().ask(new RpcMessage.RegisterDaemon(daemon));
          registeredDaemon = daemon;
        }
      }
    }

    @Override
    BlockManagerId location(String address) {
      return ServerLocation.ofDaemon(address, host);
    }
  }

  private static final class Pool extends OnServers {
    private final boolean takesSpills;
    private final AtomicBoolean spillsLogged = new AtomicBoolean();

    Pool(RpmemEnv env, boolean takesSpills) {
      super(env);
      this.takesSpills = takesSpills;
    }

    @Override
    MeteredStore openForSpills(MeteredStore outputs, TaskContext task) throws IOException {
      if (!takesSpills) {
        return super.openForSpills(outputs, task);
      }
      if (!spillsLogged.getAndSet(true)) {
        LOG.info("RPMem Shuffle's spills go to the pool's servers.");
      }
      return outputs;
    }

    @Override
    BlockManagerId location(String address) {
      return ServerLocation.ofReplicas(address);
    }
  }
}
