package io.rpmem.store.pool;

import io.rpmem.store.media.Device;
import java.io.IOException;

/**
 * A device that one store has taken for its pool files. One thread at a time, but several may
 * create files at once.
 */
sealed interface Volume permits PoolDirectory, DaxDevice {
  Device device();

  /** How much could be added now, given that {@code wantedBytes} would do. */
  long offerBytes(long wantedBytes) throws IOException;

  /** Adds a file of what was offered or, in a directory, of a part of that. */
  PoolFile create(int number, long bytes) throws IOException;

  /** Closes a file that was never used, and gives its space back. */
  void discard(PoolFile file);

  /** Removes what can be removed while the files are still in use. */
  void unlink();

  /** Removes the rest. The files are closed. */
  void close();
}
