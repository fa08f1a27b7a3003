package io.rpmem.store.pool;

import java.io.IOException;

/** Contiguous bytes that the store has handed out. Any thread may read a written block. */
public interface Block {
  long bytes();

  void read(long from, byte[] target, int offset, int length) throws IOException;

  void read(long from, long targetAddress, long length) throws IOException;

  /** Call once. */
  void free();
}
