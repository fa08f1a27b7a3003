package io.rpmem.transport;

import io.rpmem.jni.FabricTarget;
import io.rpmem.jni.NativeException;
import java.io.IOException;
import java.net.BindException;

/** Lets peers that hold its token reach the memory registered with it. Thread-safe. */
public final class RegionServer implements AutoCloseable {
  private final Fabric fabric;
  private final FabricTarget target;
  private final Peer peer;

  private RegionServer(Fabric fabric, FabricTarget target) {
    this.fabric = fabric;
    this.target = target;
    this.peer = new Peer(fabric.provider(), fabric.offer().ip(), target.port(), target.token());
  }

  public static RegionServer open(Fabric fabric) throws IOException {
    TransportConfig config = fabric.config();
    return new RegionServer(
        fabric, config.ports().bind(config.names(), port -> listen(fabric, port)));
  }

  private static FabricTarget listen(Fabric fabric, int port) throws IOException {
    try {
      return new FabricTarget(fabric.offer(), port);
    } catch (NativeException e) {
      if (e.errno() == NativeException.EADDRINUSE) {
        throw new BindException(e.getMessage());
      }
      throw fabric.explain(
          "listen on port " + port + " of " + fabric.config().names().ports(), 0, e);
    }
  }

  public Peer peer() {
    return peer;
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
    try {
      return new Region(target, target.expose(address, bytes, writable), address, bytes);
    } catch (NativeException e) {
      throw fabric.explain("register " + bytes + " bytes", bytes, e);
    }
  }

  /**
   * Makes sure that no transfer still reaches a region that has been closed. A card stops at once.
   * A software provider would finish a transfer that it has begun, so its peers are disconnected.
   */
  public void fence() {
    if (!fabric.pinsMemory()) {
      target.disconnect();
    }
  }

  /** Ends every connection and region. After this, their memory may be unmapped. */
  @Override
  public void close() {
    target.close();
  }
}
