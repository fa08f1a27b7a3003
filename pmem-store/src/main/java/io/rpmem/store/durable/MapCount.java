package io.rpmem.store.durable;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps a server's list of maps, which is on the Java heap, from filling that. Thread-safe. */
final class MapCount {
  private static final long OTHER_HEAP_BYTES = 32 << 20;

  /** About twice what a map of one run and one block takes. */
  private static final long MAP_HEAP_BYTES = 1024;

  private static final long LEAST_LIMIT = 1000;

  private final long limit =
      Math.max(LEAST_LIMIT, (Runtime.getRuntime().maxMemory() - OTHER_HEAP_BYTES) / MAP_HEAP_BYTES);
  private final AtomicLong count = new AtomicLong();

  void add(int maps) {
    count.addAndGet(maps);
  }

  void requireRoom() throws IOException {
    if (count.get() >= limit) {
      throw new IOException(
          "The server has the %d maps that its Java heap allows. Raise -Xmx in its RPMEM_JAVA_OPTS, or add servers."
              .formatted(limit));
    }
  }
}
