package io.rpmem.transport;

/** Registered memory at this end of transfers. It is freed when its {@link RegionClient} closes. */
public final class LocalBuffer {
  final RegionClient owner;
  final long descriptor;
  private final long address;
  private final long bytes;

  LocalBuffer(RegionClient owner, long address, long bytes, long descriptor) {
    this.owner = owner;
    this.address = address;
    this.bytes = bytes;
    this.descriptor = descriptor;
  }

  public long address() {
    return address;
  }

  public long bytes() {
    return bytes;
  }
}
