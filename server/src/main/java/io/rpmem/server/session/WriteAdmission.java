package io.rpmem.server.session;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rpmem.format.Kind;
import io.rpmem.server.tenant.WorkerPools;
import io.rpmem.store.catalog.Storage;
import io.rpmem.store.catalog.TenantStore;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.RingGroup;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** What all the writes to a server share, and whether new ones are taken. Thread-safe. */
public final class WriteAdmission {
  public static final int MAX_WRITES_PER_CONNECTION = 1024;

  private static final long POLL_NANOS = MILLISECONDS.toNanos(20);

  final RingGroup rings;
  final WorkerPools workers;

  /**
   * Whether bytes are pulled straight into slabs. A card would have to pin each slab once more for
   * each ring, so its bytes are copied from a ring. Either way, the server's CPU copies them once.
   */
  final boolean pullsIntoSlabs;

  /** Whether a client on this host may hand its bytes over in shared memory. */
  final boolean shares;

  private final BooleanSupplier draining;
  private volatile boolean stopping;

  public WriteAdmission(
      Fabric fabric,
      RingGroup rings,
      WorkerPools workers,
      boolean shares,
      BooleanSupplier draining) {
    this.rings = rings;
    this.workers = workers;
    this.pullsIntoSlabs = !fabric.pinsMemory();
    this.shares = shares;
    this.draining = draining;
  }

  /** Whether the server takes no new data that could go elsewhere. */
  public boolean isClosed() {
    return stopping || draining.getAsBoolean();
  }

  /**
   * An application that knows no other server has nowhere else to go during a drain, and nor has a
   * write to an allocation.
   */
  boolean refuses(TenantStore store, Kind kind) {
    return stopping
        || (draining.getAsBoolean()
            && !store.application().servers().isEmpty()
            && !kind.staysOnItsServer());
  }

  /** Refuses new writes, and waits for those under way. */
  public void stop(Storage storage, Duration timeout) {
    stopping = true;
    long deadline = System.nanoTime() + timeout.toNanos();
    while (storage.tenants().stream().anyMatch(store -> store.writerCount() > 0)
        && deadline - System.nanoTime() > 0) {
      LockSupport.parkNanos(POLL_NANOS);
    }
  }
}
