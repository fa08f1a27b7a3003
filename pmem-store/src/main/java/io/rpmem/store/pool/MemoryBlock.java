package io.rpmem.store.pool;

import io.rpmem.jni.RawMemory;
import io.rpmem.transport.Region;

/** A block that lies in a pool file. */
public interface MemoryBlock extends Block {
  PoolFile file();

  /** Where the block starts in its file. */
  long offset();

  /** What peers read the block through, or null if they cannot. */
  Region region();

  default long address() {
    return file().base() + offset();
  }

  @Override
  default void read(long from, byte[] target, int targetOffset, int length) {
    RawMemory.get(address() + from, target, targetOffset, length);
  }

  @Override
  default void read(long from, long targetAddress, long length) {
    RawMemory.copy(address() + from, targetAddress, length);
  }
}
