package io.rpmem.store.client;

import java.io.IOException;
import java.util.function.BooleanSupplier;

/** Which store a source's maps are read from. */
interface Route {
  /** Never blocks. Any thread. */
  StoreLink link() throws IOException;

  /**
   * Moves to a store that may do better, waiting for one if need be, or throws. The reader's
   * thread.
   *
   * @param progressed whether the reader has got further since the last failure
   */
  default void recover(FetchException failure, boolean progressed, BooleanSupplier closed)
      throws IOException {
    throw failure;
  }
}
