package io.rpmem.server.tenant;

import io.rpmem.format.Kind;
import io.rpmem.server.fairness.Bandwidth;
import io.rpmem.server.fairness.FairShare;
import io.rpmem.server.fairness.TenantExecutor;
import io.rpmem.store.catalog.TenantStore;
import io.rpmem.store.locate.LocateService;
import io.rpmem.store.object.ObjectFinder;
import io.rpmem.store.protocol.Limits;
import io.rpmem.store.protocol.ServerStatus;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;

/** One application on a server. Thread-safe. */
public final class Tenant {
  /** What a feature, such as sorting, keeps for one tenant. Any thread may call it. */
  public interface Part {
    /** Frees what a connection had. */
    void closed(long connectionId);

    /** Frees all, because the tenant has ended or the server stops. May be called again. */
    void end();
  }

  public final TenantStore store;
  public final LocateService locates;
  public final FairShare.Flow writes;
  public final FairShare.Flow reads;

  /** For all of the application's work that may block, but copies to other servers. */
  public final TenantExecutor executor;

  public final TenantExecutor copies;

  // Filled before any other thread sees the tenant.
  private final Map<Class<?>, Part> parts = new HashMap<>();
  private final Map<Kind, ObjectFinder> finders = new EnumMap<>(Kind.class);

  // Guarded by the registry.
  int connections;
  int holders;
  long leaseNumber;
  Future<?> expiry;

  Tenant(TenantStore store, LocateService locates, Bandwidth bandwidth, WorkerPools workers) {
    this.store = store;
    this.locates = locates;
    long maxWaitNanos = bandwidth.maxWaitNanos(timeout());
    this.writes = bandwidth.writes.open(maxWaitNanos);
    this.reads = bandwidth.reads.open(maxWaitNanos);
    this.executor = workers.newTenantExecutor();
    this.copies = workers.newCopyExecutor();
  }

  public void add(Part part) {
    parts.put(part.getClass(), part);
  }

  public <P extends Part> P part(Class<P> type) {
    return type.cast(parts.get(type));
  }

  /** Has locates look for objects of that kind there, and not in the catalog. */
  public void serve(Kind kind, ObjectFinder finder) {
    finders.put(kind, finder);
  }

  public ObjectFinder finder(Kind kind) {
    return finders.getOrDefault(kind, store);
  }

  /** Frees what a connection had. */
  public void closed(long connectionId) {
    locates.closed(connectionId);
    parts.values().forEach(part -> part.closed(connectionId));
  }

  /** How long the application's clients wait for a reply. */
  public Duration timeout() {
    return Duration.ofMillis(store.application().timeoutMillis());
  }

  Limits limits() {
    return store.quota().limits();
  }

  void setLimits(Limits limits) {
    store.quota().setLimits(limits);
    writes.setWeight(limits.weight());
    reads.setWeight(limits.weight());
  }

  /** Requests and their replies cross the link both ways, and a writer will soon read. */
  public void markActive() {
    writes.markActive();
    reads.markActive();
  }

  public ServerStatus.Use use() {
    return new ServerStatus.Use(
        store.application().name(),
        store.allocator().usedBytes(),
        store.quota().overflowBytes(),
        store.objectCount(),
        limits(),
        new ServerStatus.Traffic(
            writes.bytes(), reads.bytes(), writes.waitNanos(), reads.waitNanos()),
        store.cacheUse());
  }

  void endParts() {
    parts.values().forEach(Part::end);
  }

  /** Call once. */
  void close() {
    endParts();
    store.regions().close();
    locates.close();
    writes.close();
    reads.close();
  }
}
