package io.rpmem.hadoop.cache;

import io.rpmem.client.store.CachingStore;
import io.rpmem.format.frame.FrameCoding;
import io.rpmem.store.lifetime.IoWork;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One cache of files' pages, as one process uses it. Thread-safe. */
public final class PageCache {
  static final int PAGE_BYTES = 64 << 10;

  private static final Logger LOG = LoggerFactory.getLogger(PageCache.class);
  private static final long NANOS_BETWEEN_WARNINGS = TimeUnit.MINUTES.toNanos(1);

  final IoWork<CachingStore> store;
  final FrameCoding coding;
  final Executor statusThreads;

  private long warnedAtNanos = System.nanoTime() - NANOS_BETWEEN_WARNINGS;

  /**
   * @param store is asked for each file, and may fail
   * @param statusThreads ask for the statuses of files ahead of their readers
   */
  public PageCache(IoWork<CachingStore> store, FrameCoding coding, Executor statusThreads) {
    this.store = store;
    this.coding = coding;
    this.statusThreads = statusThreads;
  }

  /** A failure of the cache is a miss, unless the reader has been told to stop. */
  synchronized void onFailure(IOException failure) throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw failure;
    } else if (System.nanoTime() - warnedAtNanos >= NANOS_BETWEEN_WARNINGS) {
      warnedAtNanos = System.nanoTime();
      LOG.warn("Some input is read from its source, and not cached: {}", failure.getMessage());
    }
  }
}
