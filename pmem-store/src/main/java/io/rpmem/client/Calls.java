package io.rpmem.client;

import io.rpmem.store.lifetime.StoreThreads;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Runs a client's calls, at once or in the background. Thread-safe. */
@SuppressWarnings("CollectionUndefinedEquality") // A future is found by its identity.
final class Calls {
  private static final int THREADS = 16;
  private static final long IDLE_SECONDS = 60;

  interface Call<T> {
    T run() throws IOException;
  }

  private final ScheduledThreadPoolExecutor threads = StoreThreads.start("rpmem-client", THREADS);
  private final Set<CompletableFuture<?>> queued = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  Calls() {
    threads.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
    threads.allowCoreThreadTimeOut(true);
  }

  <T> T now(Call<T> call) throws IOException {
    if (closed) {
      throw closedFailure(null);
    }
    try {
      return call.run();
    } catch (IOException e) {
      throw closed ? closedFailure(e) : e;
    }
  }

  <T> CompletableFuture<T> later(Call<T> call) {
    CompletableFuture<T> result = new CompletableFuture<>();
    queued.add(result);
    threads.execute(
        () -> {
          if (queued.remove(result) && !result.isCancelled()) {
            try {
              result.complete(now(call));
            } catch (IOException | RuntimeException | Error e) {
              result.completeExceptionally(e);
            }
          }
        });
    if (closed) {
      failIfQueued(result);
    }
    return result;
  }

  /** Waits for nothing, so a future's callback may call it. */
  void close() {
    closed = true;
    threads.shutdown();
    queued.forEach(this::failIfQueued);
  }

  private void failIfQueued(CompletableFuture<?> result) {
    if (queued.remove(result)) {
      result.completeExceptionally(closedFailure(null));
    }
  }

  private static IOException closedFailure(IOException cause) {
    return new IOException("The client has been closed.", cause);
  }
}
