package io.rpmem.store.client;

import io.rpmem.jni.NativeLibrary;
import io.rpmem.store.maps.Store;
import io.rpmem.store.pool.Overflow;
import io.rpmem.store.pool.Pool;
import io.rpmem.store.pool.PoolConfig;
import io.rpmem.store.protocol.Request.Locate;
import io.rpmem.store.protocol.StoreAddress;
import io.rpmem.store.server.LocateService;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.Numa;
import io.rpmem.transport.PortRange;
import io.rpmem.transport.ReadRing;
import io.rpmem.transport.RegionClient;
import io.rpmem.transport.RegionServer;
import io.rpmem.transport.TransportConfig;
import io.rpmem.transport.rpc.RpcClient;
import io.rpmem.transport.rpc.RpcConfig;
import io.rpmem.transport.rpc.RpcServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;

/** A store embedded in this process, and the means to read any store. Thread-safe. */
public final class StoreClient implements AutoCloseable {
  private final Runnable onPressure;
  private final Fabric fabric;
  private final boolean sameHostMapping;
  private final Store store;
  private final String address;
  private final RegionClient reads;
  private final ReadRing ring;
  private final Peers peers;
  private final LongAdder inPlaceBytes = new LongAdder();
  private final LongAdder mappedBytes = new LongAdder();

  /** What {@link #close} does, first to last. */
  private final Deque<Runnable> teardown;

  private StoreClient(StoreConfig config, Runnable onPressure, Deque<Runnable> teardown)
      throws IOException {
    this.onPressure = onPressure;
    this.teardown = teardown;
    this.sameHostMapping = config.sameHostMapping();
    this.fabric = select(config);
    long storeId = new SecureRandom().nextLong();
    UUID bootId = sameHostMapping ? bootId() : Locate.NO_MAPPING;
    RpcConfig rpcConfig = new RpcConfig(config.secret(), config.timeout());

    // Memory is unmapped only after the region server has closed, so it goes to the back.
    RegionServer regions = RegionServer.open(fabric);
    teardown.addFirst(regions::close);
    Pool pool = Pool.open(poolConfig(config, storeId), regions, fabric.pinsMemory());
    store = new Store(pool, new Overflow(localDirs(config)));
    teardown.addLast(store::close);
    try {
      LocateService service = new LocateService(store, storeId, bootId, regions, config.timeout());
      teardown.addLast(service::close);
      RpcServer server = RpcServer.start(rpcConfig, config.host(), ports(config), service);
      teardown.addFirst(server::close);
      address = new StoreAddress(config.host(), server.port(), storeId).toString();

      reads = RegionClient.open(fabric);
      teardown.addFirst(reads::close);
      ring = ReadRing.open(reads, config.readBufferBytes());
      teardown.addFirst(ring::close);
      RpcClient rpc = new RpcClient(rpcConfig);
      teardown.addFirst(rpc::close);
      peers = new Peers(rpc, bootId);
    } finally {
      teardown.addFirst(pool::stop);
    }
  }

  /** Fails as {@link #embedded} would on this host, and leaves nothing behind. */
  public static void check(StoreConfig config) throws IOException {
    embedded(config, () -> {}).close();
  }

  /**
   * Starts a store in this process.
   *
   * @param onPressure called when a run starts while the pool is over 60% full or overflowing
   */
  public static StoreClient embedded(StoreConfig config, Runnable onPressure) throws IOException {
    Deque<Runnable> teardown = new ArrayDeque<>();
    try {
      return new StoreClient(config, onPressure, teardown);
    } catch (IOException | RuntimeException e) {
      teardown.forEach(Runnable::run);
      throw e;
    }
  }

  /** What readers name this store by, in a {@link Source}. */
  public String address() {
    return address;
  }

  /** One of devdax, fsdax, tmpfs and file. */
  public String medium() {
    return store.pool().medium().label();
  }

  public String provider() {
    return fabric.provider();
  }

  /** The medium, provider, read paths and pool, as one line of {@code name=value} pairs. */
  public String describe() {
    Pool pool = store.pool();
    return "medium=%s, provider=%s, path=in-place%s+%s, card=%s, pool=%s, pool.size=%dm, store=%s"
        .formatted(
            medium(),
            provider(),
            sameHostMapping ? "+mapped" : "",
            pool.isRegistered() ? "fi_read" : "staged-fi_read",
            fabric.card().name(),
            pool.place(),
            pool.limitBytes() >> 20,
            address);
  }

  /** Starts a map. A negative {@code shuffleId} marks a spill, which is never flushed. */
  public MapWriter openMap(int shuffleId, long mapId, int partitions) throws IOException {
    return new MapWriter(store.openMap(shuffleId, mapId, partitions), partitions, this::onRun);
  }

  /** Starts to locate and read partitions {@code startPartition} to {@code endPartition - 1}. */
  public Fetch fetch(int shuffleId, int startPartition, int endPartition, List<Source> sources)
      throws IOException {
    if (startPartition < 0 || endPartition < startPartition) {
      throw new IllegalArgumentException(
          "Partitions must rise from 0, not run from " + startPartition + " to " + endPartition);
    }
    store.retain();
    List<Fetch.Part> parts = new ArrayList<>();
    int index = 0;
    for (Source source : sources) {
      FetchPlan plan = new FetchPlan(shuffleId, startPartition, endPartition, index++, source);
      if (source.mapIds().length == 0) {
        continue;
      }
      if (source.address().equals(address)) {
        parts.add(0, new Fetch.Part(plan, new InPlaceReader(store, plan, inPlaceBytes)));
      } else {
        Locator locator = new Locator(plan, peers, ring);
        locator.start();
        parts.add(new Fetch.Part(plan, new RemoteReader(plan, locator, mappedBytes)));
      }
    }
    return new Fetch(store, parts);
  }

  /** Returns at once. The space comes back when no reader holds the map. */
  public void freeMap(int shuffleId, long mapId) {
    store.freeMap(shuffleId, mapId);
  }

  /** Like {@link #freeMap}, and drops the shuffle's maps that are still being written. */
  public void freeShuffle(int shuffleId) {
    store.freeShuffle(shuffleId);
  }

  public StoreStats stats() {
    return new StoreStats(
        store.pool().limitBytes(),
        store.pool().usedBytes(),
        store.overflowUsedBytes(),
        store.overflowWrittenBytes(),
        inPlaceBytes.sum(),
        mappedBytes.sum(),
        reads.bytesRead(),
        reads.reads(),
        ring.bytes());
  }

  /** Removes the pool. Writers and fetches that are still open fail from now on. */
  @Override
  public synchronized void close() {
    while (!teardown.isEmpty()) {
      teardown.removeFirst().run();
    }
  }

  private void onRun() {
    if (store.isUnderPressure()) {
      onPressure.run();
    }
  }

  private static Fabric select(StoreConfig config) throws IOException {
    NativeLibrary.load();
    return Fabric.select(
        new TransportConfig(
            config.provider(),
            config.host(),
            config.interfaces(),
            ports(config),
            config.timeout()));
  }

  private static PortRange ports(StoreConfig config) {
    return new PortRange(config.firstPort(), config.lastPort());
  }

  private static PoolConfig poolConfig(StoreConfig config, long storeId) {
    return new PoolConfig(
        config.poolDirs(),
        config.poolBytes(),
        localDirs(config),
        Numa.currentNode(),
        config.timeout(),
        config.owner(),
        storeId);
  }

  private static List<Path> localDirs(StoreConfig config) {
    return config.overflowDirs().isEmpty()
        ? List.of(Path.of(System.getProperty("java.io.tmpdir")))
        : config.overflowDirs();
  }

  /** Two processes share a page cache exactly when they share a kernel, whatever their names. */
  private static UUID bootId() throws IOException {
    Path file = Path.of("/proc/sys/kernel/random/boot_id");
    if (!Files.isReadable(file)) {
      throw new IOException(
          "Cannot read " + file + ". Set spark.shuffle.rpmem.sameHostMapping to false.");
    }
    return UUID.fromString(Files.readAllLines(file).get(0));
  }
}
