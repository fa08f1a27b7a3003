package io.rpmem.cli.perf;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rpmem.cli.options.ByteSize;
import io.rpmem.cli.options.FabricOptions;
import io.rpmem.cli.perf.PerfProtocol.Request;
import io.rpmem.cli.perf.PerfProtocol.Window;
import io.rpmem.client.members.HostPort;
import io.rpmem.jni.RawMemory;
import io.rpmem.store.lifetime.Teardown;
import io.rpmem.store.media.Device;
import io.rpmem.store.pool.EmbeddedPool;
import io.rpmem.store.pool.Pool;
import io.rpmem.store.pool.PoolBlock;
import io.rpmem.store.pool.PoolConfig;
import io.rpmem.store.pool.PoolSettings;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.Numa;
import io.rpmem.transport.PortRange;
import io.rpmem.transport.Region;
import io.rpmem.transport.RegionServer;
import io.rpmem.transport.rpc.RpcConfig;
import io.rpmem.transport.rpc.RpcHandler;
import io.rpmem.transport.rpc.RpcServer;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;

/** The listening side of {@code rpmem perf}: lends a window of memory to one peer for one run. */
final class PerfListener implements RpcHandler {
  private static final long NOBODY = -1;

  private enum Event {
    STEP,
    FINISHED,
    ABANDONED
  }

  private final long address;
  private final Window window;
  private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();

  // Used on the RPC server's thread only.
  private long peerConnection = NOBODY;
  private boolean done;

  private PerfListener(long address, Window window) {
    this.address = address;
    this.window = window;
  }

  /** Serves from a pool in {@code poolDir}, or from DRAM if that is null. */
  static void serve(
      FabricOptions options, HostPort at, String poolDir, Duration maxWait, PrintWriter out)
      throws IOException {
    int dataPort = at.port() == 0 ? 0 : at.port() + 1;
    Fabric fabric = options.select(at.host(), new PortRange(dataPort, dataPort));
    try (Teardown teardown = new Teardown()) {
      RegionServer regions = RegionServer.open(fabric);
      teardown.addFirst(regions::close);
      long address;
      String medium = "dram";
      if (poolDir == null) {
        address = RawMemory.allocate(PerfProtocol.WINDOW_BYTES);
        teardown.addLast(() -> RawMemory.free(address, PerfProtocol.WINDOW_BYTES));
      } else {
        EmbeddedPool pool =
            EmbeddedPool.open(poolConfig(poolDir, options.timeout), regions, fabric.pinsMemory());
        teardown.addFirst(pool::stop);
        teardown.addLast(pool::close);
        address = windowIn(pool, fabric);
        medium = pool.medium().label();
      }
      Region region = regions.registerWritable(address, PerfProtocol.WINDOW_BYTES);
      String description = "medium=%s, %s".formatted(medium, fabric.describe());
      PerfListener listener =
          new PerfListener(
              address,
              new Window(regions.peer(), region.key(), region.remoteAddress(address), description));
      RpcConfig config = new RpcConfig(Optional.empty(), options.timeout);
      try (RpcServer server =
          RpcServer.start(config, at.host(), new PortRange(at.port(), at.port()), listener)) {
        out.println("Listening with " + description);
        out.println(
            "On the other host, run: rpmem perf --connect "
                + new HostPort(at.host(), server.port()));
        listener.awaitEnd(maxWait);
        out.println("The run is complete.");
      }
    }
  }

  private static PoolConfig poolConfig(String poolDir, Duration timeout) throws IOException {
    try {
      Device.probe(Path.of(poolDir.strip()));
    } catch (IOException e) {
      throw new IOException("Cannot use --pool-dir: " + e.getMessage(), e);
    }
    return new PoolConfig(
        List.of(poolDir.strip()),
        PerfProtocol.WINDOW_BYTES + Pool.MIN_BYTES,
        /* promisedBytes= */ 0,
        /* transportBytes= */ 0,
        /* threads= */ 1,
        List.of(),
        Numa.currentNode(),
        timeout,
        "perf",
        ThreadLocalRandom.current().nextLong(),
        PoolSettings.FLAGS);
  }

  private static long windowIn(EmbeddedPool pool, Fabric fabric) throws IOException {
    if (!pool.isRegistered()) {
      throw new IOException(
          "Provider %s cannot register %s memory, so a shuffle stages it through DRAM. Leave out --pool-dir."
              .formatted(fabric.provider(), pool.medium().label()));
    }
    PoolBlock block = pool.newSlabOf(PerfProtocol.WINDOW_BYTES);
    if (block == null) {
      throw new IOException(
          "%s has no room for %s. Name another place."
              .formatted(pool.place(), ByteSize.format(PerfProtocol.WINDOW_BYTES)));
    }
    // A device may still hold an earlier application's bytes, which the peer must not see.
    PerfProtocol.fill(block.address(), PerfProtocol.WINDOW_BYTES, 0);
    return block.address();
  }

  @Override
  public CompletableFuture<byte[]> handle(long connectionId, byte[] message) throws IOException {
    Request request = PerfProtocol.decode(message, Request.class);
    if (peerConnection != NOBODY && peerConnection != connectionId) {
      throw new IOException("The listening side is busy with another run. Start a second one.");
    }
    peerConnection = connectionId;
    events.add(Event.STEP);
    byte[] reply = {};
    switch (request.step()) {
      case OPEN -> reply = PerfProtocol.encode(window);
      case FILL -> PerfProtocol.fill(address, request.bytes(), request.seed());
      case VERIFY -> PerfProtocol.verify(address, request.bytes(), request.seed());
      case DONE -> done = true;
    }
    return CompletableFuture.completedFuture(reply);
  }

  @Override
  public void closed(long connectionId) {
    if (connectionId == peerConnection) {
      events.add(done ? Event.FINISHED : Event.ABANDONED);
    }
  }

  private void awaitEnd(Duration maxWait) throws IOException {
    Event event;
    try {
      do {
        event = events.poll(maxWait.toMillis(), MILLISECONDS);
      } while (event == Event.STEP);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for the connecting side");
    }
    if (event == null) {
      throw new IOException(
          "Nothing came from a connecting side in time. Check the firewall, or raise --wait.");
    }
    if (event == Event.ABANDONED) {
      throw new IOException("The connecting side left before the end of its run. See its output.");
    }
  }
}
