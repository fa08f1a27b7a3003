package io.rpmem.hadoop.fs;

import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.ServerConnections;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.client.read.StoreStats;
import io.rpmem.client.store.ObjectInput;
import io.rpmem.client.store.ObjectOutput;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.client.store.StoreClient;
import io.rpmem.client.tree.FileEntry;
import io.rpmem.client.tree.TreeNodes;
import io.rpmem.format.Kind;
import io.rpmem.format.ObjectId;
import io.rpmem.store.protocol.ServerRequest;
import io.rpmem.store.protocol.StoreAddress;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.LongStream;
import org.apache.hadoop.fs.FsStatus;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One file system's blocks on the servers. It connects when a block is first needed, so work on the
 * tree alone needs no native library. Thread-safe.
 */
final class FileBlocks implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FileBlocks.class);

  private final MountSettings settings;
  private final Application tenant;

  // Guarded by this.
  private RemoteStore store;
  private boolean closed;

  FileBlocks(MountSettings settings, UUID tenantKey) {
    this.settings = settings;
    this.tenant =
        new Application(
            TreeNodes.TENANT_PREFIX + settings.name(),
            tenantKey,
            settings.servers().toString(),
            Duration.ofMillis(ServerRequest.Attach.MAX_MILLIS));
  }

  ObjectOutput create(FileEntry file, long block) throws IOException {
    return store().create(idOf(file, block));
  }

  /** Reads start at the block's {@link #holders}, and search the other stores. */
  ObjectInput open(FileEntry file, long block, List<StoreAddress> holders) throws IOException {
    List<StoreAddress> first =
        holders.isEmpty() ? List.of(servers().awaitAny().address()) : holders;
    return store().open(idOf(file, block), StoreAddress.join(first));
  }

  /** Those of the stores that the block was written to which answer now. */
  List<StoreAddress> holders(FileEntry file, long block) throws IOException {
    long[] storeIds = file.layout().storesOf(block);
    return servers().live().stream()
        .filter(link -> LongStream.of(storeIds).anyMatch(id -> id == link.storeId()))
        .map(ServerLink::address)
        .toList();
  }

  /** Has tried each server once. */
  ServerConnections servers() throws IOException {
    ServerConnections servers = store().servers();
    servers.settle();
    return servers;
  }

  FsStatus status() throws IOException {
    servers();
    StoreStats stats = store().stats();
    return new FsStatus(
        stats.poolCapacityBytes(),
        stats.poolUsedBytes(),
        Math.max(0, stats.poolCapacityBytes() - stats.poolUsedBytes()));
  }

  /** A server that misses this collects the blocks by itself. */
  void delete(long fileId) {
    try {
      servers();
      store().deleteGroup(Kind.FILE_BLOCK.group(fileId));
    } catch (IOException e) {
      LOG.debug("The servers are left to collect a file's blocks", e);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (store != null) {
      store.close();
    }
  }

  private static ObjectId idOf(FileEntry file, long block) {
    return Kind.FILE_BLOCK.group(file.id()).object(block);
  }

  private synchronized RemoteStore store() throws IOException {
    if (closed) {
      throw new IOException("The file system has been closed");
    }
    if (store == null) {
      try (var client = new StoreClient(settings.client())) {
        store = client.pool(tenant, settings.replicas(), settings.access(), () -> {});
      }
      LOG.info("{}: {}", tenant, store.describe());
    }
    return store;
  }
}
