package io.rpmem.server;

import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.Dialer;
import io.rpmem.client.members.HostPort;
import io.rpmem.jni.NativeLibrary;
import io.rpmem.server.clientdata.BlockCollector;
import io.rpmem.server.clientdata.ClientDataRequests;
import io.rpmem.server.clientdata.ClientDataService;
import io.rpmem.server.fairness.Bandwidth;
import io.rpmem.server.merge.Merger;
import io.rpmem.server.repair.Repair;
import io.rpmem.server.repair.ReplicaSender;
import io.rpmem.server.session.Dispatcher;
import io.rpmem.server.session.WriteAdmission;
import io.rpmem.server.sort.SortService;
import io.rpmem.server.tenant.CatalogRequests;
import io.rpmem.server.tenant.TenantRegistry;
import io.rpmem.server.tenant.WorkerPools;
import io.rpmem.store.catalog.Storage;
import io.rpmem.store.catalog.TenantStore;
import io.rpmem.store.lifetime.Teardown;
import io.rpmem.store.media.BootId;
import io.rpmem.store.overflow.OverflowMove;
import io.rpmem.store.pool.Pool;
import io.rpmem.store.pool.ServerPool;
import io.rpmem.store.protocol.Limits;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.Request.Locate;
import io.rpmem.store.protocol.ServerReply;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.store.protocol.StoreAddress;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.IoBudget;
import io.rpmem.transport.PortRange;
import io.rpmem.transport.RingGroup;
import io.rpmem.transport.TransportConfig;
import io.rpmem.transport.rpc.RpcConfig;
import io.rpmem.transport.rpc.RpcServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;
import java.util.function.Function;

/** A running server. It puts the parts together, and takes them apart in the right order. */
public final class Server implements AutoCloseable {
  private final ServerConfig config;
  private final Fabric fabric;
  private final Storage storage;
  private final TenantRegistry tenants;
  private final StatusReporter reporter;
  private final HostPort address;
  private final Teardown teardown;

  private Server(ServerConfig config, Function<String, Limits> limitsByName, Teardown teardown)
      throws IOException {
    this.config = config;
    this.teardown = teardown;
    String host = advertisedHost(config);
    Access access = config.access();
    IoBudget budget = IoBudget.ofThisHost();
    RpcConfig rpcConfig =
        new RpcConfig(
            access.secrets(),
            access.names().transport(),
            config.timeout(),
            Message.MAX_REQUEST_BYTES,
            config.maxConnections(),
            budget.threads());
    boolean isolates = config.secretFile().isPresent();
    NativeLibrary.load();
    fabric =
        Fabric.select(
            new TransportConfig(
                config.provider(),
                host,
                config.interfaces(),
                config.fabricPorts(),
                config.timeout(),
                access.names().transport(),
                budget));

    ServerPool pool = ServerPool.open(config.poolDirs(), config.poolBytes());
    teardown.addFirst(pool::close);
    if (config.formerOverflowDir().isPresent()) {
      OverflowMove.run(
          pool.storeId(), config.formerOverflowDir().get(), config.overflowDirs().get(0));
    }
    storage =
        Storage.open(
            pool,
            config.overflowDirs(),
            new ClientDataService(config.clientData(), pool, config.overflowDirs()),
            fabric,
            isolates);
    teardown.addFirst(storage::close);
    WorkerPools workers = new WorkerPools(pool);
    Bandwidth bandwidth = new Bandwidth(config.timeout());
    teardown.addFirst(bandwidth::close);
    SortService sorter = new SortService(pool);
    teardown.addFirst(sorter::close);
    Merger merger = new Merger(pool.limitBytes(), workers::later);
    teardown.addFirst(merger::close);
    tenants =
        new TenantRegistry(
            storage,
            isolates ? Locate.NO_MAPPING : BootId.read(),
            workers,
            bandwidth,
            merger::serve,
            sorter::addTo,
            limitsByName);
    teardown.addFirst(tenants::close);
    teardown.addFirst(() -> workers.stop(config.timeout()));
    tenants.restore();

    RingGroup pulls = RingGroup.open(fabric, 0);
    teardown.addFirst(pulls::close);
    Dialer dialer = new Dialer(access);
    teardown.addFirst(dialer::close);
    ReplicaSender replicaSender = new ReplicaSender(dialer, fabric, access, pool.storeId());
    Repair repair = new Repair(storage, dialer, replicaSender, host, config.repairDelay(), workers);
    teardown.addFirst(repair::close);

    WriteAdmission admission =
        new WriteAdmission(fabric, pulls, workers, !isolates, repair::isDraining);
    Dispatcher dispatcher = new Dispatcher(tenants, admission);
    reporter =
        new StatusReporter(
            storage, fabric.provider(), tenants, admission, repair, bandwidth, dispatcher);
    reporter.register(workers);
    CatalogRequests.register(dispatcher);
    ClientDataRequests.register(dispatcher, admission::isClosed);
    SortService.register(dispatcher);
    replicaSender.register(dispatcher);

    RpcServer rpc = listen(rpcConfig, dispatcher);
    teardown.addFirst(rpc::close);
    teardown.addFirst(() -> admission.stop(storage, config.timeout()));
    address = new HostPort(host, rpc.port());
    dispatcher.open(
        new ServerReply.Welcome(
            pool.storeId(), address.host(), address.port(), pool.medium().label()));
    repair.start();
    workers.execute(pool::populate);
  }

  /**
   * Reopens the pool if there is one, and returns when clients are served.
   *
   * @param limitsByName says what an application of that name may use
   */
  public static Server start(ServerConfig config, Function<String, Limits> limitsByName)
      throws IOException {
    Teardown teardown = new Teardown();
    try {
      return new Server(config, limitsByName, teardown);
    } catch (IOException | RuntimeException e) {
      teardown.close();
      throw e;
    }
  }

  public ServerConfig config() {
    return config;
  }

  public HostPort address() {
    return address;
  }

  /** Starts to free the blocks that no file in that ZooKeeper names. */
  public void collectBlocks(String zkUrl) {
    teardown.addFirst(
        new BlockCollector(storage, zkUrl, config.access(), config.repairDelay())::close);
  }

  /** Applies to the running applications too. */
  public void setLimits(Function<String, Limits> limitsByName) {
    tenants.setLimits(limitsByName);
  }

  /** Says why, if the card, a listener or a disk of the pool has failed. */
  public Optional<String> fault() {
    return storage.fault();
  }

  public ServerStatus status() {
    return reporter.status();
  }

  /** The medium, provider, paths and pool, as one line of {@code name=value} pairs. */
  public String describe() {
    Pool pool = storage.pool();
    boolean isolates = config.secretFile().isPresent();
    return "medium=%s, provider=%s, path=%s%s, card=%s, pool=%s, pool.size=%dm, maps=%d, authentication=%s, store=%s"
        .formatted(
            pool.medium().label(),
            fabric.provider(),
            isolates ? "" : "mapped+",
            storage.isRegistered() ? "fi_read" : "staged-fi_read",
            fabric.cardNames(),
            pool.place(),
            pool.limitBytes() >> 20,
            storage.tenants().stream().mapToLong(TenantStore::objectCount).sum(),
            isolates ? "on" : "off",
            new StoreAddress(address.host(), address.port(), pool.storeId()));
  }

  /** Refuses new writes, gives those under way the timeout to commit, and stops. The data stays. */
  @Override
  public void close() {
    teardown.close();
  }

  private RpcServer listen(RpcConfig rpcConfig, Dispatcher dispatcher) throws IOException {
    try {
      return RpcServer.start(
          rpcConfig, config.host(), new PortRange(config.port(), config.port()), dispatcher);
    } catch (IOException e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      throw new IOException(
          "Cannot listen on %s (%s). Stop what has that port, or change --port."
              .formatted(new HostPort(config.host(), config.port()), cause.getMessage()),
          e);
    }
  }

  private static String advertisedHost(ServerConfig config) throws IOException {
    InetAddress address;
    try {
      address = InetAddress.getByName(config.host());
    } catch (UnknownHostException e) {
      throw new IOException(
          "--host %s is not known here. Give a name or an address of this host."
              .formatted(config.host()),
          e);
    }
    if (!address.isLoopbackAddress() && config.secretFile().isEmpty() && !config.insecure()) {
      throw new IOException(
          ("With no secret, anyone who reaches %s could use this server. Give it a --secret-file,"
                  + " or pass --insecure if you trust that network.")
              .formatted(config.host()));
    }
    return address.isAnyLocalAddress() ? InetAddress.getLocalHost().getHostName() : config.host();
  }
}
