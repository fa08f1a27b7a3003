package io.rpmem.store.lifetime;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;

/** Makes a store's background threads, which start on first use and sleep when idle. */
public final class StoreThreads {
  private StoreThreads() {}

  /** Work handed in after shutdown is dropped. */
  public static ScheduledThreadPoolExecutor start(String name, int threads) {
    ScheduledThreadPoolExecutor executor =
        new ScheduledThreadPoolExecutor(
            threads,
            work -> {
              Thread thread = new Thread(work, name);
              thread.setDaemon(true);
              // A thread must not keep the class loader of the task that happened to start it.
              thread.setContextClassLoader(StoreThreads.class.getClassLoader());
              return thread;
            },
            new ThreadPoolExecutor.DiscardPolicy());
    executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    return executor;
  }
}
