package io.rpmem.store.locate;

import io.rpmem.format.ObjectId;
import io.rpmem.store.lifetime.RefCount;
import io.rpmem.store.lifetime.StoreThreads;
import io.rpmem.store.object.ObjectFinder;
import io.rpmem.store.object.StoredObject;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.Reply;
import io.rpmem.store.protocol.Request;
import io.rpmem.store.protocol.Request.Locate;
import io.rpmem.store.protocol.ServerReply;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.IoBudget;
import io.rpmem.transport.RegionServer;
import io.rpmem.transport.rpc.RpcHandler;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;

/** Answers a store's locates, pins and releases. Thread-safe. */
public final class LocateService implements RpcHandler {
  /** A service's staging buffer, and its threads for work that may wait for a disk. */
  public record Resources(long stagingBytes, int workers) {
    private static final long MIN_STAGING_BYTES = 2 << 20;
    private static final int WORKERS_PER_IO_THREAD = 4;

    /** The more {@code tenants} there are, the less the newest gets of what many cores add. */
    public static Resources of(Fabric fabric, long poolBytes, int tenants) {
      long shareBytes = Math.max(IoBudget.THREAD_BUFFER_BYTES, fabric.bufferBytes() / tenants);
      return new Resources(
          Math.max(MIN_STAGING_BYTES, Math.min(poolBytes / 8, shareBytes)),
          WORKERS_PER_IO_THREAD * fabric.budget().threads());
    }
  }

  /** From half of this on, nobody reads ahead. A page that is waited for is released at once. */
  private static final long MAX_LEASED_HEAP_BYTES = Runtime.getRuntime().maxMemory() / 8;

  private static final long PIN_HEAP_BYTES = 256;

  private final ObjectFinder store;
  private final MergedCopies merged;
  private final long storeId;
  private final UUID bootId;
  private final RegionServer regions;
  private final StagingBuffer staging;
  private final ScheduledExecutorService workers;
  private final LeaseTable leases;

  /** A task may take any time over a cached partition, so these have no term. */
  private final LeaseTable pins;

  /** Keeps the pool and the staging memory mapped while a request is served. */
  private final RefCount busy;

  /**
   * @param bootId readers of this kernel are told to map the pool
   * @param timeout how long readers wait. A lease lasts half of it, so that a request that waits
   *     for a frozen reader's staging room is still answered in time.
   * @param onClosed runs when the service has closed and touches no object any more
   */
  public LocateService(
      ObjectFinder store,
      MergedCopies merged,
      Resources resources,
      long storeId,
      UUID bootId,
      RegionServer regions,
      Duration timeout,
      Runnable onClosed)
      throws IOException {
    this.store = store;
    this.merged = merged;
    this.storeId = storeId;
    this.bootId = bootId;
    this.regions = regions;
    this.workers = StoreThreads.start("rpmem-locate", resources.workers);
    this.leases = new LeaseTable(timeout.toNanos() / 2, workers);
    this.pins = new LeaseTable(Long.MAX_VALUE / 2, workers);
    this.staging = new StagingBuffer(regions, resources.stagingBytes, workers);
    this.busy =
        new RefCount(
            () -> {
              staging.free();
              onClosed.run();
            });
  }

  @Override
  public CompletableFuture<byte[]> handle(long connectionId, byte[] message) throws IOException {
    Request request = Message.decode(message, Request.class);
    if (request instanceof Locate locate) {
      return locate(connectionId, locate, store, Reply.Page.MAX_BYTES).thenApply(Reply::encode);
    } else if (request instanceof Request.Pin pin) {
      return CompletableFuture.completedFuture(pin(connectionId, pin.id()).encode());
    } else if (request instanceof Request.Unpin unpin) {
      unpin(connectionId, unpin.pinId());
    } else {
      release(connectionId, ((Request.Release) request).leaseId());
    }
    return CompletableFuture.completedFuture(ServerReply.DONE.encode());
  }

  /** Answers with a page of at most {@code pageBytes}, of the objects that {@code from} has. */
  public CompletableFuture<Reply> locate(
      long connectionId, Locate locate, ObjectFinder from, long pageBytes) {
    if (locate.storeId() != storeId) {
      return CompletableFuture.failedFuture(
          new IOException("that store has gone, and another now has its port"));
    }
    CompletableFuture<Reply> reply = new CompletableFuture<>();
    dispatch(() -> answer(connectionId, locate, from, pageBytes, reply));
    return reply;
  }

  public void release(long connectionId, long leaseId) {
    dispatch(() -> leases.release(connectionId, leaseId));
  }

  /** Call on the connection's own thread, so that it precedes {@link #closed}. */
  public ServerReply.Pinned pin(long connectionId, ObjectId id) throws IOException {
    if (pins.heapBytes() >= MAX_LEASED_HEAP_BYTES / 8) {
      throw new IOException("too many cached partitions are being read. Raise the store's -Xmx.");
    }
    StoredObject object = store.pin(id);
    return new ServerReply.Pinned(
        object == null ? 0 : pins.grant(connectionId, PIN_HEAP_BYTES, () -> end(object::unpin)));
  }

  public void unpin(long connectionId, long pinId) {
    dispatch(() -> pins.release(connectionId, pinId));
  }

  @Override
  public void closed(long connectionId) {
    dispatch(() -> pins.releaseAll(connectionId));
    dispatch(() -> leases.releaseAll(connectionId));
  }

  /** Call once, after the RPC server and the region server have closed. */
  public void close() {
    workers.shutdown();
    busy.release();
  }

  /** Work in memory is over sooner than a hand-off would be. Work on a disk may block. */
  private void dispatch(Runnable work) {
    if (store.mayBlock()) {
      workers.execute(work);
    } else {
      work.run();
    }
  }

  private void answer(
      long connectionId,
      Locate locate,
      ObjectFinder from,
      long pageBytes,
      CompletableFuture<Reply> reply) {
    if (!busy.tryRetain()) {
      reply.completeExceptionally(new IOException("the store has been closed"));
      return;
    }
    boolean sameHost = !bootId.equals(Locate.NO_MAPPING) && bootId.equals(locate.bootId());
    PageBuilder builder = new PageBuilder(from, staging, locate, sameHost, pageBytes);
    try {
      long leasedBytes = leases.heapBytes();
      if (locate.blocking() && leasedBytes >= MAX_LEASED_HEAP_BYTES) {
        reply.completeExceptionally(
            new IOException(
                "the pages that this application's readers have not released fill an eighth of the"
                    + " store's Java heap. Raise its -Xmx."));
        return;
      } else if (locate.blocking() || leasedBytes < MAX_LEASED_HEAP_BYTES / 2) {
        builder.fill(merged);
      }
      if (builder.isStarved() && locate.blocking()) {
        staging.whenFree(() -> answer(connectionId, locate, from, pageBytes, reply));
      } else {
        long leaseId =
            builder.hasExtents()
                ? leases.grant(connectionId, builder.heapBytes(), () -> end(builder::release))
                : 0;
        reply.complete(builder.page(leaseId, leases.termNanos(), regions.peer(locate.card())));
      }
    } catch (IOException | IndexOutOfBoundsException | ArithmeticException damagedOrMissing) {
      builder.release();
      String reason = String.valueOf(damagedOrMissing.getMessage());
      reply.complete(new Reply.Unavailable(builder.number(), reason));
    } finally {
      busy.release();
    }
  }

  private void end(Runnable release) {
    if (busy.tryRetain()) {
      try {
        release.run();
      } finally {
        busy.release();
      }
    }
  }
}
