package io.rpmem.transport;

import io.rpmem.jni.FabricTarget;
import io.rpmem.jni.NativeException;
import java.io.IOException;
import java.net.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets peers that hold its token reach the memory registered with it. It listens on each card, and
 * each has its own keys. Any number chooses a card, and the same one here as in a {@link Region}.
 * Thread-safe.
 */
public final class RegionServer implements AutoCloseable {
  private final Fabric fabric;
  private final List<FabricTarget> targets = new ArrayList<>();
  private final List<Peer> peers = new ArrayList<>();
  private volatile Optional<String> fault = Optional.empty();

  private RegionServer(Fabric fabric) {
    this.fabric = fabric;
  }

  public static RegionServer open(Fabric fabric) throws IOException {
    RegionServer server = new RegionServer(fabric);
    TransportConfig config = fabric.config();
    try {
      for (Fabric card : fabric.byCard()) {
        FabricTarget target =
            config.ports().bind(config.names(), port -> server.listen(card, port));
        server.targets.add(target);
        server.peers.add(
            new Peer(card.provider(), card.offer().ip(), target.port(), target.token()));
      }
      return server;
    } catch (IOException e) {
      server.close();
      throw e;
    }
  }

  private FabricTarget listen(Fabric card, int port) throws IOException {
    try {
      return new FabricTarget(
          card.offer(),
          port,
          fabric.threadsPerCard(),
          (message, fatal) -> report(card, message, fatal));
    } catch (NativeException e) {
      if (e.errno() == NativeException.EADDRINUSE) {
        throw new BindException(e.getMessage());
      }
      throw card.explain("listen on port " + port + " of " + card.config().names().ports(), 0, e);
    }
  }

  private void report(Fabric card, String message, boolean fatal) {
    Logger log = LoggerFactory.getLogger(RegionServer.class);
    if (fatal) {
      String text =
          "The listener for data has failed (%s): %s. Check the card, and restart this process."
              .formatted(card.describe(), message);
      fault = Optional.of(text);
      log.error("{}", text);
    } else {
      log.warn("Cannot accept a peer's data connection ({}): {}", card.describe(), message);
    }
  }

  /** Says why, if no peer will connect again. */
  public Optional<String> fault() {
    return fault;
  }

  /** Through the first card. */
  public Peer peer() {
    return peer(0);
  }

  public Peer peer(int card) {
    return peers.get(Math.floorMod(card, peers.size()));
  }

  /**
   * Lets peers read the memory.
   *
   * @throws MemlockException if the limit is the obstacle
   * @throws IOException if the card cannot register this kind of memory
   */
  public Region register(long address, long bytes) throws IOException {
    return expose(address, bytes, false);
  }

  /** Like {@link #register}, and peers may write too. */
  public Region registerWritable(long address, long bytes) throws IOException {
    return expose(address, bytes, true);
  }

  private Region expose(long address, long bytes, boolean writable) throws IOException {
    if (bytes <= 0) {
      throw new IllegalArgumentException("A region needs a positive size, not " + bytes);
    }
    List<FabricTarget.Exposure> exposures = new ArrayList<>();
    Region region = new Region(targets, exposures, address, bytes);
    try {
      for (FabricTarget target : targets) {
        exposures.add(target.expose(address, bytes, writable));
      }
      return region;
    } catch (IOException e) {
      // Explained first, while what the other cards have pinned still counts.
      IOException failure =
          e instanceof NativeException cause
              ? fabric.explain("register " + bytes + " bytes", bytes, cause)
              : e;
      region.close();
      throw failure;
    }
  }

  /**
   * Makes sure that no transfer still reaches a region that has been closed. A card stops at once.
   * A software provider would finish a transfer that it has begun, so its peers are disconnected.
   */
  public void fence() {
    if (!fabric.pinsMemory()) {
      targets.forEach(FabricTarget::disconnect);
    }
  }

  /** Ends every connection and region. After this, their memory may be unmapped. */
  @Override
  public void close() {
    targets.forEach(FabricTarget::close);
  }
}
