package io.rpmem.transport;

import io.rpmem.jni.FabricTarget;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;

/** Memory that peers can reach. Thread-safe. */
public final class Region implements AutoCloseable {
  private final List<FabricTarget> targets;
  private final List<FabricTarget.Exposure> exposures;
  private final long address;
  private final long bytes;
  private final AtomicBoolean closed = new AtomicBoolean();

  Region(
      List<FabricTarget> targets, List<FabricTarget.Exposure> exposures, long address, long bytes) {
    this.targets = targets;
    this.exposures = exposures;
    this.address = address;
    this.bytes = bytes;
  }

  /** Through the first card. */
  public long key() {
    return key(0);
  }

  /** Goes with {@link RegionServer#peer(int)}. */
  public long key(int card) {
    return exposures.get(Math.floorMod(card, exposures.size())).key();
  }

  /**
   * What a peer calls a byte of the region, or its end. Remote addresses add up like local ones.
   */
  public long remoteAddress(long localAddress) {
    return exposures.get(0).remoteBase() + Objects.checkIndex(localAddress - address, bytes + 1);
  }

  /** Refuses new transfers. On tcp, one under way goes on: close the server before unmapping. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      for (int card = 0; card < exposures.size(); card++) {
        targets.get(card).withdraw(key(card));
      }
    }
  }
}
