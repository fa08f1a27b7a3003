package org.apache.spark.shuffle.rpmem.metrics;

import io.rpmem.client.store.EmbeddedStore;
import io.rpmem.store.lifetime.StoreThreads;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.spark.shuffle.rpmem.rpc.RpcPeer;

/** Tells the driver when the use of an executor's own store changes. Any thread may call it. */
public final class StoreReporter implements AutoCloseable {
  /** A change by this fraction is not left to the timer, which a short application never meets. */
  private static final int LARGE_CHANGE_FRACTION = 32;

  private final String executorId;
  private final RpcPeer driver;
  private final Supplier<Optional<EmbeddedStore>> store;
  private final ScheduledExecutorService timer = StoreThreads.start("rpmem-reporter", 1);
  private Future<?> ticks;
  private StoreUse sent;

  /** Under {@code node} and {@code pool}, there is a store only once a task has spilled into it. */
  public StoreReporter(String executorId, RpcPeer driver, Supplier<Optional<EmbeddedStore>> store) {
    this.executorId = executorId;
    this.driver = driver;
    this.store = store;
  }

  /** A task has written, read or spilled. The first call starts the timer. */
  public synchronized void afterStep() {
    if (ticks == null) {
      ticks = timer.scheduleWithFixedDelay(() -> report(true), 1, 1, TimeUnit.SECONDS);
    }
    report(false);
  }

  private synchronized void report(boolean anyChange) {
    if (timer.isShutdown() || store.get().isEmpty()) {
      return;
    }
    StoreUse now = StoreUse.ofExecutor(executorId, store.get().get());
    if (sent == null || (anyChange ? !now.equals(sent) : changedMuch(now))) {
      driver.send(now);
      sent = now;
    }
  }

  private boolean changedMuch(StoreUse now) {
    long before = sent.usedBytes() + sent.overflowBytes() + sent.cachedBytes();
    return Math.abs(now.usedBytes() + now.overflowBytes() + now.cachedBytes() - before)
        > before / LARGE_CHANGE_FRACTION;
  }

  /** No report looks at the store after this. */
  @Override
  public synchronized void close() {
    timer.shutdown();
  }
}
