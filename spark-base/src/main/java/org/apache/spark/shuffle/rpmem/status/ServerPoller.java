package org.apache.spark.shuffle.rpmem.status;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rpmem.store.lifetime.StoreThreads;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.store.protocol.StoreAddress;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.spark.shuffle.rpmem.metrics.StoreUse;

/** Asks an application's servers what they hold, and waits for none. Any thread may call it. */
final class ServerPoller implements AutoCloseable {
  private static final long PERIOD_SECONDS = 5;
  private static final long MIN_GAP_NANOS = MILLISECONDS.toNanos(250);

  final Set<String> sharedCaches = ConcurrentHashMap.newKeySet();

  private final String application;
  private final Supplier<Map<StoreAddress, CompletableFuture<ServerStatus>>> statuses;
  private final MetricsListener metrics;
  private final ScheduledExecutorService timer = StoreThreads.start("rpmem-server-poller", 1);
  private Set<String> asked = Set.of();
  private long askedAtNanos = System.nanoTime() - MIN_GAP_NANOS;

  ServerPoller(
      String application,
      Supplier<Map<StoreAddress, CompletableFuture<ServerStatus>>> statuses,
      MetricsListener metrics) {
    this.application = application;
    this.statuses = statuses;
    this.metrics = metrics;
    var unused = timer.scheduleWithFixedDelay(this::ask, 1, PERIOD_SECONDS, TimeUnit.SECONDS);
  }

  synchronized void ask() {
    if (timer.isShutdown() || System.nanoTime() - askedAtNanos < MIN_GAP_NANOS) {
      return;
    }
    askedAtNanos = System.nanoTime();
    Set<String> live = new HashSet<>();
    statuses
        .get()
        .forEach(
            (address, answer) -> {
              String name = address.host() + ":" + address.port();
              live.add(name);
              // A server that fails to answer loses its link, and is missing the next time.
              StoreThreads.logFailure(
                  answer.handle(
                      (status, unanswered) -> {
                        if (status != null) {
                          metrics.update(
                              StoreUse.ofServer(name, status, application, sharedCaches));
                        }
                        return null;
                      }));
            });
    asked.stream().filter(name -> !live.contains(name)).forEach(metrics::end);
    asked = live;
  }

  @Override
  public synchronized void close() {
    timer.shutdown();
  }
}
