package io.rpmem.store.pool;

import io.rpmem.jni.RawMemory;

/**
 * The root object of a pool file, by which another process knows that it has mapped the right one.
 * Host byte order. The version is part of the layout's name. A {@link ServerRoot} starts alike.
 *
 * <pre>
 * 0          8             16
 * | store id | file number |
 * </pre>
 */
public final class PoolRoot {
  /** What the layout names of all versions start with. */
  static final String LAYOUT_FAMILY = "rpmem-embedded-";

  static final String LAYOUT = LAYOUT_FAMILY + "v1";

  public static final int BYTES = 16;

  private static final int STORE_ID = 0;
  private static final int FILE_NUMBER = 8;

  private PoolRoot() {}

  static void write(long address, long storeId, int fileNumber) {
    RawMemory.putLong(address + FILE_NUMBER, fileNumber);
    RawMemory.putLong(address + STORE_ID, storeId);
  }

  public static boolean matches(long address, long storeId, int fileNumber) {
    return RawMemory.getLong(address + STORE_ID) == storeId
        && RawMemory.getLong(address + FILE_NUMBER) == fileNumber;
  }
}
