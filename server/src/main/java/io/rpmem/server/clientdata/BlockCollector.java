package io.rpmem.server.clientdata;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rpmem.client.cluster.Access;
import io.rpmem.client.tree.TreeCalls;
import io.rpmem.client.tree.TreeNodes;
import io.rpmem.client.tree.TreeSession;
import io.rpmem.client.tree.TreeTrash;
import io.rpmem.format.GroupId;
import io.rpmem.format.Kind;
import io.rpmem.store.catalog.Storage;
import io.rpmem.store.catalog.TenantStore;
import io.rpmem.store.lifetime.StoreThreads;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Frees the blocks that no file names: those of writers that died, and those that were deleted
 * while this server was away. It asks only the ZooKeeper that this server is registered in.
 */
public final class BlockCollector implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BlockCollector.class);

  /** All of a pool's servers ask the same ZooKeeper. */
  private static final int FILES_PER_SECOND = 250;

  /** Until one of these changes, there can be no new garbage. */
  private record State(long objectChanges, long inodeChanges) {}

  private final Storage storage;
  private final String zkUrl;
  private final Access access;
  private final Duration period;
  private final ScheduledExecutorService timer = StoreThreads.start("rpmem-block-collector", 1);
  private volatile TreeSession session;

  // Only the timer's thread uses these.
  private final Map<TenantStore, State> collected = new WeakHashMap<>();
  private final Map<TenantStore, String> problems = new WeakHashMap<>();

  public BlockCollector(Storage storage, String zkUrl, Access access, Duration period) {
    this.storage = storage;
    this.zkUrl = zkUrl;
    this.access = access;
    this.period = period;
    var unused =
        timer.scheduleWithFixedDelay(
            this::collectAll, period.toMillis(), period.toMillis(), MILLISECONDS);
  }

  private void collectAll() {
    for (TenantStore tenant : storage.tenants()) {
      String name = tenant.application().name();
      try {
        if (name.startsWith(TreeNodes.TENANT_PREFIX)) {
          collect(tenant, name.substring(TreeNodes.TENANT_PREFIX.length()));
          problems.remove(tenant);
        }
      } catch (IOException | RuntimeException e) {
        if (!timer.isShutdown() && !e.toString().equals(problems.put(tenant, e.toString()))) {
          LOG.warn("No block of {} is collected for now. {}", tenant.application(), e.getMessage());
        }
      } catch (InterruptedException closed) {
        return;
      }
    }
  }

  private void collect(TenantStore tenant, String name) throws IOException, InterruptedException {
    if (session == null) {
      session = TreeSession.open(zkUrl, access);
      if (timer.isShutdown()) {
        session.close();
      }
    }
    TreeNodes nodes =
        TreeNodes.find(session, name)
            .filter(found -> found.tenantKey.equals(tenant.application().key()))
            .orElseThrow(
                () ->
                    new IOException(
                        "ZooKeeper at %s does not have the tree of these blocks. Correct --zookeeper, or restore its data."
                            .formatted(zkUrl)));
    new TreeTrash(nodes, file -> {}).removeOlderThan(period);
    long lastChange =
        session
            .retry(calls -> calls.stat(nodes.inodes()).join())
            .orElseThrow(nodes::gone)
            .getPzxid();
    var state = new State(tenant.changes(), lastChange);
    if (state.equals(collected.get(tenant))) {
      return;
    }
    List<GroupId> files =
        tenant
            .entries()
            .map(entry -> entry.name().id().groupId())
            .filter(group -> group.kind() == Kind.FILE_BLOCK)
            .distinct()
            .toList();
    for (int first = 0; first < files.size(); first += FILES_PER_SECOND) {
      SECONDS.sleep(first == 0 ? 0 : 1);
      List<GroupId> some = files.subList(first, Math.min(files.size(), first + FILES_PER_SECOND));
      for (GroupId file : session.retry(calls -> unnamed(calls, nodes, some))) {
        tenant.deleteGroup(file, Long.MAX_VALUE);
      }
    }
    collected.put(tenant, state);
  }

  /**
   * A ZooKeeper that is cut off may answer reads from the past, so a write confirms each absence.
   */
  private List<GroupId> unnamed(TreeCalls calls, TreeNodes nodes, List<GroupId> files)
      throws IOException {
    var inodes = files.stream().map(file -> calls.stat(nodes.inode(file.group()))).toList();
    List<GroupId> unnamed = new ArrayList<>();
    List<Op> proof = new ArrayList<>(List.of(Op.check(nodes.inode(nodes.rootId), -1)));
    for (int i = 0; i < files.size(); i++) {
      if (inodes.get(i).join().isEmpty()) {
        String inode = nodes.inode(files.get(i).group());
        proof.add(session.create(inode, new byte[0], CreateMode.PERSISTENT));
        proof.add(Op.delete(inode, -1));
        unnamed.add(files.get(i));
      }
    }
    if (!unnamed.isEmpty() && !calls.apply(proof)) {
      throw new TreeSession.Conflict();
    }
    return unnamed;
  }

  @Override
  public void close() {
    timer.shutdownNow();
    if (session != null) {
      session.close();
    }
  }
}
