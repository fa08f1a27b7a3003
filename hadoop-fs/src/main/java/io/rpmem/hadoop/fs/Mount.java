package io.rpmem.hadoop.fs;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.rpmem.client.tree.FileEntry;
import io.rpmem.client.tree.TreeNodes;
import io.rpmem.client.tree.TreeSession;
import io.rpmem.store.lifetime.StoreThreads;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A process's connections to one file system. Hadoop makes an instance for each user and for each
 * {@code FileContext}, and closes few of them, so all with the same settings share one.
 * Thread-safe.
 */
final class Mount {
  private static final Logger LOG = LoggerFactory.getLogger(Mount.class);
  private static final Map<MountSettings, Mount> OPEN = new HashMap<>();
  private static final long RETRY_SECONDS = 1;

  final MountSettings settings;
  final FileTree tree;
  final FileBlocks blocks;

  /** For commits of blocks and for vectored reads. */
  final ExecutorService transfers = StoreThreads.onDemand("rpmem-file-transfer");

  private final ScheduledExecutorService cleaner = StoreThreads.start("rpmem-file-cleaner", 1);
  private final TreeNodes nodes;

  // Guarded by OPEN.
  private int users;

  private Mount(MountSettings settings, TreeNodes nodes) {
    this.settings = settings;
    this.nodes = nodes;
    this.blocks = new FileBlocks(settings, nodes.tenantKey);
    this.tree = new FileTree(nodes, file -> cleaner.execute(() -> blocks.delete(file)));
  }

  /** {@code root} is for a file system that does not exist yet. */
  static Mount retain(MountSettings settings, FileEntry.Attributes root) throws IOException {
    synchronized (OPEN) {
      Mount mount = OPEN.get(settings);
      if (mount == null) {
        TreeSession session = TreeSession.open(settings.servers().toString(), settings.access());
        try {
          mount =
              new Mount(
                  settings,
                  TreeNodes.findOrCreate(session, settings.name(), FileEntry.newDirectory(root)));
        } catch (IOException | RuntimeException e) {
          session.close();
          throw e;
        }
        OPEN.put(settings, mount);
      }
      mount.users++;
      return mount;
    }
  }

  void release() {
    synchronized (OPEN) {
      if (--users > 0) {
        return;
      }
      OPEN.remove(settings);
    }
    cleaner.shutdownNow();
    nodes.session.close();
    blocks.close();
  }

  /** Gives up a file that was being written, now or when ZooKeeper is back. */
  void abandon(FileTree.Draft draft) {
    try {
      tree.abandon(draft);
    } catch (IOException e) {
      LOG.debug("Cannot give up {} yet", draft.path(), e);
      var unused = cleaner.schedule(() -> abandon(draft), RETRY_SECONDS, SECONDS);
    }
  }
}
