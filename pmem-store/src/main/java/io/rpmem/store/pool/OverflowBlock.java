package io.rpmem.store.pool;

import java.io.IOException;

/** A range of an overflow file. */
final class OverflowBlock implements Block {
  private final Overflow owner;
  private final Overflow.OverflowFile file;
  private final long position;
  private final long bytes;

  OverflowBlock(Overflow owner, Overflow.OverflowFile file, long position, long bytes) {
    this.owner = owner;
    this.file = file;
    this.position = position;
    this.bytes = bytes;
  }

  void write(long address) throws IOException {
    file.handle.write(position, address, bytes);
  }

  @Override
  public long bytes() {
    return bytes;
  }

  @Override
  public void read(long from, byte[] target, int offset, int length) throws IOException {
    file.handle.read(position + from, target, offset, length);
  }

  @Override
  public void read(long from, long targetAddress, long length) throws IOException {
    file.handle.read(position + from, targetAddress, length);
  }

  @Override
  public void free() {
    // Where holes are not supported, the space comes back with the file's last block.
    file.handle.punchHole(position, bytes);
    owner.release(file, bytes);
  }
}
