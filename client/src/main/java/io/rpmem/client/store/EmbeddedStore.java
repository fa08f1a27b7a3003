package io.rpmem.client.store;

import io.rpmem.client.cluster.AccessNames;
import io.rpmem.client.read.Fetch;
import io.rpmem.client.read.ReadContext;
import io.rpmem.client.read.Source;
import io.rpmem.client.read.StoreStats;
import io.rpmem.client.write.ObjectWriter;
import io.rpmem.format.GroupId;
import io.rpmem.format.ObjectId;
import io.rpmem.store.catalog.Storage;
import io.rpmem.store.catalog.TenantStore;
import io.rpmem.store.lifetime.Teardown;
import io.rpmem.store.locate.LocateService;
import io.rpmem.store.locate.MergedCopies;
import io.rpmem.store.object.StoredObject;
import io.rpmem.store.pool.EmbeddedPool;
import io.rpmem.store.pool.PoolConfig;
import io.rpmem.store.pool.PoolSettings;
import io.rpmem.store.protocol.CacheUse;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.protocol.StoreAddress;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.Numa;
import io.rpmem.transport.RegionServer;
import io.rpmem.transport.TransportConfig;
import io.rpmem.transport.rpc.RpcClient;
import io.rpmem.transport.rpc.RpcConfig;
import io.rpmem.transport.rpc.RpcServer;
import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** A store embedded in this process, and the means to read any other such store. Thread-safe. */
public final class EmbeddedStore implements CachingStore {
  private final Runnable onPressure;
  private final Fabric fabric;
  private final boolean sameHostMapping;
  private final EmbeddedPool pool;
  private final TenantStore store;
  private final String address;
  private final ReadContext reads;
  private final RpcClient peers;
  private final Teardown teardown;

  EmbeddedStore(StoreClient client, StoreConfig config, Runnable onPressure, Teardown teardown)
      throws IOException {
    this.onPressure = onPressure;
    this.teardown = teardown;
    TransportConfig transport = client.config.transport();
    this.sameHostMapping = client.config.sameHostMapping();
    this.fabric = client.fabric(transport.host());
    long storeId = new SecureRandom().nextLong();
    UUID bootId = client.bootId();
    RpcConfig rpcConfig =
        new RpcConfig(config.secret(), config.timeout()).withThreads(fabric.budget().threads());

    // Memory is unmapped only after the region server has closed, so it goes to the back.
    RegionServer regions = RegionServer.open(fabric);
    teardown.addFirst(regions::close);
    pool = EmbeddedPool.open(poolConfig(config, storeId), regions, fabric.pinsMemory());
    store = Storage.embedded(pool, localDirs(config));
    teardown.addLast(pool::close);
    try {
      LocateService service =
          new LocateService(
              store,
              MergedCopies.NONE,
              LocateService.Resources.of(fabric, pool.limitBytes(), 1),
              storeId,
              bootId,
              regions,
              config.timeout(),
              pool::release);
      pool.retain();
      teardown.addLast(service::close);
      RpcServer server = RpcServer.start(rpcConfig, transport.host(), transport.ports(), service);
      teardown.addFirst(server::close);
      address = new StoreAddress(transport.host(), server.port(), storeId).toString();

      reads = client.newReadContext(bootId, AccessNames.SPARK);
      peers = new RpcClient(rpcConfig);
      teardown.addFirst(peers::close);
      teardown.addFirst(reads::close);
    } finally {
      teardown.addFirst(pool::stop);
    }
  }

  /** What readers name this store by, in a {@link Source}. */
  public String address() {
    return address;
  }

  @Override
  public String medium() {
    return pool.medium().label();
  }

  @Override
  public String provider() {
    return fabric.provider();
  }

  @Override
  public String describe() {
    return "medium=%s, provider=%s, path=in-place%s+%s, card=%s, pool=%s, pool.size=%dm, store=%s"
        .formatted(
            medium(),
            provider(),
            sameHostMapping ? "+mapped" : "",
            pool.isRegistered() ? "fi_read" : "staged-fi_read",
            fabric.cardNames(),
            pool.place(),
            pool.limitBytes() >> 20,
            address);
  }

  @Override
  public ObjectWriter create(ObjectId id, int partitions) throws IOException {
    return create(id, new byte[0], partitions);
  }

  @Override
  public ObjectWriter create(ObjectId id, byte[] label, int partitions) throws IOException {
    return new ObjectWriter(
        store.create(new ObjectName(id, 1, label)),
        id.salt(),
        partitions,
        this::onRun,
        this::address);
  }

  @Override
  public PinnedObject pin(ObjectId id, String holder) throws IOException {
    Optional<PinnedObject> pinned;
    if (holder.equals(address)) {
      pinned =
          Optional.ofNullable(store.pin(id))
              .map(object -> new PinnedObject(address, () -> unpin(object)));
    } else {
      StoreAddress peer = StoreAddress.parse(holder);
      pinned = PinnedObject.over(peers.connection(peer.host(), peer.port()), holder, id);
    }
    return pinned.orElseThrow(
        () -> new IOException("The store at %s does not hold %s.".formatted(holder, id)));
  }

  private void unpin(StoredObject object) {
    if (pool.tryRetain()) {
      try {
        object.unpin();
      } finally {
        pool.release();
      }
    }
  }

  @Override
  public Fetch fetch(Fetch.Query query) throws IOException {
    pool.retain();
    return Fetch.fromPeers(query, reads, peers, address, store, pool::release);
  }

  @Override
  public List<Source> list(GroupId group) {
    long[] numbers = store.numbers(group);
    Arrays.sort(numbers);
    return numbers.length == 0 ? List.of() : List.of(new Source(address, numbers));
  }

  @Override
  public void delete(ObjectId id) {
    store.delete(id);
  }

  @Override
  public void deleteGroup(GroupId group) {
    store.deleteGroup(group, Long.MAX_VALUE);
  }

  @Override
  public Group cached(GroupId group) throws IOException {
    return new EmbeddedGroup(this, store, StoreAddress.parse(address), group);
  }

  public List<CacheUse> cacheUse() {
    return store.cacheUse();
  }

  /** Like {@link TenantStore#deleteCached}. */
  public void deleteCached(String path) {
    store.deleteCached(path);
  }

  @Override
  public StoreStats stats() {
    return reads.stats(
        pool.limitBytes(),
        store.allocator().usedBytes(),
        store.quota().overflowBytes(),
        store.storage().overflowWrittenBytes());
  }

  /** Removes the pool. Writers and fetches that are still open fail from now on. */
  @Override
  public void close() {
    teardown.close();
  }

  private void onRun() {
    if (Storage.isUnderPressure(
        pool.limitBytes(), store.allocator().usedBytes(), store.quota().overflowBytes())) {
      onPressure.run();
    }
  }

  private PoolConfig poolConfig(StoreConfig config, long storeId) {
    return new PoolConfig(
        config.poolDirs(),
        config.poolBytes(),
        config.promisedBytes(),
        fabric.budget().nativeBytes(fabric.pinsMemory()),
        fabric.budget().threads(),
        localDirs(config),
        Numa.currentNode(),
        config.timeout(),
        config.owner(),
        storeId,
        PoolSettings.SPARK);
  }

  private static List<Path> localDirs(StoreConfig config) {
    return config.overflowDirs().isEmpty()
        ? List.of(Path.of(System.getProperty("java.io.tmpdir")))
        : config.overflowDirs();
  }
}
