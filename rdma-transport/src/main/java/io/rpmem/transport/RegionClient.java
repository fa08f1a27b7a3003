package io.rpmem.transport;

import io.rpmem.jni.FabricInitiator;
import io.rpmem.jni.NativeException;
import io.rpmem.jni.RawMemory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Reads and writes the regions of any number of peers. Thread-safe.
 *
 * <p>One thread of its own does the work, so bytes go on landing while callers compute. It connects
 * to a peer on first use. When a transfer fails or a peer stays silent past the timeout, it closes
 * that peer's connection and fails the transfers on it. The next transfer connects again.
 */
public final class RegionClient implements AutoCloseable {
  private record Pending(Peer peer, boolean write, Extents extents, Consumer<IOException> onEnd) {}

  private final Fabric fabric;
  private final FabricInitiator initiator;
  private final Map<Long, Pending> pending = new ConcurrentHashMap<>();
  private final AtomicLong lastId = new AtomicLong();
  private final AtomicLong bytesRead = new AtomicLong();
  private final AtomicLong reads = new AtomicLong();
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();

  // Guarded by this.
  private final List<LocalBuffer> buffers = new ArrayList<>();
  private final List<ReadRing> rings = new ArrayList<>();

  private RegionClient(Fabric fabric, FabricInitiator initiator) {
    this.fabric = fabric;
    this.initiator = initiator;
  }

  /** Uses the first card. */
  public static RegionClient open(Fabric fabric) throws IOException {
    return open(fabric.byCard().get(0), fabric.openPeers());
  }

  /** Beyond {@code openPeers} connections, those that have been idle for longest are closed. */
  static RegionClient open(Fabric fabric, int openPeers) throws IOException {
    FabricInitiator initiator;
    try {
      initiator =
          new FabricInitiator(fabric.offer(), fabric.config().timeout().toMillis(), openPeers);
    } catch (NativeException e) {
      throw fabric.explain("open the card", 0, e);
    }
    RegionClient client = new RegionClient(fabric, initiator);
    Thread thread = new Thread(client::run, "rpmem-transfer");
    thread.setDaemon(true);
    thread.start();
    return client;
  }

  /** Allocates and registers a buffer that lasts as long as this client. */
  public synchronized LocalBuffer allocate(long bytes) throws IOException {
    long address = RawMemory.allocate(bytes);
    try {
      LocalBuffer buffer =
          new LocalBuffer(this, address, bytes, initiator.register(address, bytes));
      buffers.add(buffer);
      return buffer;
    } catch (IOException e) {
      RawMemory.free(address, bytes);
      throw e instanceof NativeException cause
          ? fabric.explain("register a buffer of " + bytes + " bytes", bytes, cause)
          : e;
    }
  }

  /**
   * The transfer always ends, by the deadline at worst. Until then it owns its part of the buffer,
   * even if its future is cancelled or no longer awaited.
   */
  public CompletableFuture<Void> read(
      Peer peer, long key, long remoteAddress, LocalBuffer buffer, long offset, long bytes) {
    return transfer(peer, false, new Extents().add(key, remoteAddress, bytes), buffer, offset);
  }

  /**
   * The transfer ends when the bytes are in the peer's memory, which does not make them durable.
   */
  public CompletableFuture<Void> write(
      Peer peer, long key, long remoteAddress, LocalBuffer buffer, long offset, long bytes) {
    return transfer(peer, true, new Extents().add(key, remoteAddress, bytes), buffer, offset);
  }

  /** The bytes that one-sided reads have brought. */
  public long bytesRead() {
    return bytesRead.get();
  }

  /** The remote ranges that those bytes came from. */
  public long reads() {
    return reads.get();
  }

  /** Fails the transfers under way, closes this client's rings and frees its buffers. */
  @Override
  public synchronized void close() {
    rings.forEach(ReadRing::close);
    initiator.stop();
    stopped.join();
    buffers.forEach(buffer -> RawMemory.free(buffer.address(), buffer.bytes()));
    buffers.clear();
  }

  /** A ring copies out of our memory, so it has to be closed before that is freed. */
  synchronized void adopt(ReadRing ring) {
    rings.add(ring);
  }

  private CompletableFuture<Void> transfer(
      Peer peer, boolean write, Extents extents, LocalBuffer buffer, long offset) {
    if (extents.bytes() == 0) {
      return CompletableFuture.completedFuture(null);
    }
    var transfer = new CompletableFuture<Void>();
    Consumer<IOException> onEnd =
        failure -> {
          if (failure == null) {
            transfer.complete(null);
          } else {
            transfer.completeExceptionally(failure);
          }
        };
    try {
      start(peer, write, extents, buffer, offset, onEnd);
    } catch (IOException e) {
      onEnd.accept(e);
    }
    return transfer;
  }

  /**
   * Unless this throws, {@code onEnd} is called once on the client's thread, with the failure or
   * null, when the transfer no longer touches the buffer.
   */
  void start(
      Peer peer,
      boolean write,
      Extents extents,
      LocalBuffer buffer,
      long offset,
      Consumer<IOException> onEnd)
      throws IOException {
    Objects.checkFromIndexSize(offset, extents.bytes(), buffer.bytes());
    if (!equals(buffer.owner())) {
      throw new IllegalArgumentException("The buffer belongs to another client");
    }
    submit(peer, write, extents, buffer.address() + offset, buffer.descriptor(), onEnd);
  }

  /** Like {@link #start}, for a read into any memory. Only for a provider that pins none. */
  void startUnregistered(Peer peer, Extents extents, long address, Consumer<IOException> onEnd)
      throws IOException {
    if (fabric.pinsMemory()) {
      throw new IllegalStateException(fabric.provider() + " reads only into registered memory");
    }
    submit(peer, false, extents, address, 0, onEnd);
  }

  private void submit(
      Peer peer,
      boolean write,
      Extents extents,
      long address,
      long descriptor,
      Consumer<IOException> onEnd)
      throws IOException {
    checkReachable(peer);
    long id = lastId.incrementAndGet();
    pending.put(id, new Pending(peer, write, extents, onEnd));
    try {
      initiator.submit(
          id,
          peer.host(),
          peer.port(),
          peer.token(),
          write,
          address,
          descriptor,
          extents.fields(),
          extents.count());
    } catch (IOException e) {
      if (pending.remove(id) != null) {
        throw e;
      }
    }
  }

  private void checkReachable(Peer peer) throws IOException {
    if (!peer.provider().equals(fabric.provider())) {
      throw new IOException(
          ("The peer at %s uses provider %s, but this process uses %s. Set"
                  + " %s to one that every host has.")
              .formatted(peer, peer.provider(), fabric.provider(), names().provider()));
    }
    if (peer.isIpv6() != fabric.card().isIpv6()) {
      throw new IOException(
          ("The peer at %s and this process, on %s, use different versions of IP. Set"
                  + " %s to a subnet that every host is on.")
              .formatted(peer, fabric.card(), names().interfaces()));
    }
  }

  private void run() {
    String reason = "the transfer thread stopped";
    try {
      initiator.run(this::ended);
    } catch (NativeException e) {
      reason = e.getMessage();
    } finally {
      // Only a failure of this thread leaves any. Their endpoints are closed.
      try {
        for (long id : pending.keySet()) {
          ended(id, -1, reason);
        }
      } finally {
        stopped.complete(null);
      }
    }
  }

  private void ended(long id, int errno, String message) {
    Pending transfer = pending.remove(id);
    if (transfer == null) {
      return;
    }
    if (errno == 0 && !transfer.write()) {
      bytesRead.addAndGet(transfer.extents().bytes());
      reads.addAndGet(transfer.extents().count());
    }
    transfer.onEnd().accept(errno == 0 ? null : explain(transfer, errno, message));
  }

  private IOException explain(Pending transfer, int errno, String message) {
    String failure =
        "Cannot %s %s (%s): %s"
            .formatted(
                transfer.write() ? "write to" : "read from",
                transfer.peer(),
                fabric.describe(),
                message);
    if (fabric.pinsMemory() && Memlock.isCause(errno, 0)) {
      return Memlock.exceeded(0, new IOException(failure), names());
    }
    return new IOException(
        failure
            + (errno == NativeException.ETIMEDOUT
                ? ". The peer is frozen or out of reach. Check that firewalls pass %s, or raise %s."
                    .formatted(names().ports(), names().timeout())
                : ". The peer has stopped or refused. If it is running, check that "
                    + names().interfaces()
                    + " names a network that both hosts are on."));
  }

  private SettingNames names() {
    return fabric.config().names();
  }
}
