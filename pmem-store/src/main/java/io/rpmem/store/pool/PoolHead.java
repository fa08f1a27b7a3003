package io.rpmem.store.pool;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rpmem.jni.PosixFile;
import io.rpmem.jni.RawMemory;
import java.io.IOException;
import java.util.Arrays;

/** Tells from its first bytes what a file or device holds, without letting libpmemobj touch it. */
final class PoolHead {
  /** The part that {@code pmempool rm} zeroes, and that must be zero on a blank device. */
  static final int BYTES = 2 << 20;

  /** libpmemobj's header has this size on x86-64 and aarch64, whatever the page size. */
  static final int LAYOUT_OFFSET = 4096;

  private static final String SIGNATURE = "PMEMOBJ\0";
  private static final int MAX_LAYOUT_BYTES = 1024;

  private PoolHead() {}

  /** Reads the head of a file or device of {@code bytes}, which is no less than {@link #BYTES}. */
  static byte[] read(PosixFile file, long bytes) throws IOException {
    byte[] head = new byte[BYTES];
    // A device cannot be read, only mapped, and the whole of it is aligned whatever its pages.
    long address = file.map(bytes);
    RawMemory.get(address, head, 0, head.length);
    PosixFile.unmap(address, bytes);
    return head;
  }

  static boolean isBlank(byte[] head) {
    return Arrays.equals(head, new byte[head.length]);
  }

  /** The name of the libpmemobj pool's layout, or "" for anything else. */
  static String layout(byte[] head) {
    boolean isPool = new String(head, 0, SIGNATURE.length(), US_ASCII).equals(SIGNATURE);
    return isPool
        ? new String(head, LAYOUT_OFFSET, MAX_LAYOUT_BYTES, US_ASCII).split("\0", -1)[0]
        : "";
  }
}
