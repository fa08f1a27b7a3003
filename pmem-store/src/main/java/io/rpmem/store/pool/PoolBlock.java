package io.rpmem.store.pool;

import io.rpmem.jni.RawMemory;

/** A libpmemobj object. */
public record PoolBlock(PoolFile file, long offset, long bytes) implements Block {
  /** The object's type number, which {@code pmempool info} shows. */
  public enum Type {
    RUNS(1),
    COMMIT_RECORD(2);

    final long number;

    Type(long number) {
      this.number = number;
    }
  }

  public long address() {
    return file.base() + offset;
  }

  @Override
  public void read(long from, byte[] target, int targetOffset, int length) {
    RawMemory.get(address() + from, target, targetOffset, length);
  }

  @Override
  public void read(long from, long targetAddress, long length) {
    RawMemory.copy(address() + from, targetAddress, length);
  }

  @Override
  public void free() {
    file.release(this);
  }
}
