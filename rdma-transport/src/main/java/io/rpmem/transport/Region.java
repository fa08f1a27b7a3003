package io.rpmem.transport;

import io.rpmem.jni.FabricTarget;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;

/** Memory that peers can reach. Thread-safe. */
public final class Region implements AutoCloseable {
  private final FabricTarget target;
  private final FabricTarget.Exposure exposure;
  private final long address;
  private final long bytes;
  private final AtomicBoolean closed = new AtomicBoolean();

  Region(FabricTarget target, FabricTarget.Exposure exposure, long address, long bytes) {
    this.target = target;
    this.exposure = exposure;
    this.address = address;
    this.bytes = bytes;
  }

  public long key() {
    return exposure.key();
  }

  /**
   * What a peer calls a byte of the region, or its end. Remote addresses add up like local ones.
   */
  public long remoteAddress(long localAddress) {
    return exposure.remoteBase() + Objects.checkIndex(localAddress - address, bytes + 1);
  }

  /** Refuses new transfers. On tcp, one under way goes on: close the server before unmapping. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      target.withdraw(key());
    }
  }
}
