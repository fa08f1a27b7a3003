package org.apache.spark.shuffle.rpmem.metrics;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.rpmem.client.read.StoreStats;
import io.rpmem.client.store.EmbeddedStore;
import io.rpmem.store.protocol.CacheUse;
import io.rpmem.store.protocol.ServerStatus;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.spark.shuffle.rpmem.rpc.RpcMessage;

/**
 * A store's use at one moment. Its components are fields of the event log, and never change.
 *
 * @param name an executor's id or a server's host and port
 * @param usedBytes of the pool, by all applications
 * @param ownBytes of the pool, by this application
 * @param overflowBytes of disk, by this application
 * @param peakBytes the most {@code ownBytes} that was seen
 * @param cached the tables in the input caches that this application uses, which count as no use
 */
public record StoreUse(
    String name,
    boolean server,
    String state,
    String medium,
    String provider,
    long poolBytes,
    long usedBytes,
    long ownBytes,
    long overflowBytes,
    long peakBytes,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<CacheUse> cached)
    implements RpcMessage {

  public static final String UP = "up";
  public static final String DRAINING = "draining";
  public static final String GONE = "gone";

  public StoreUse {
    name = Objects.requireNonNullElse(name, "unknown");
    state = Objects.requireNonNullElse(state, UP);
    medium = Objects.requireNonNullElse(medium, "unknown");
    provider = Objects.requireNonNullElse(provider, "unknown");
    peakBytes = Math.max(peakBytes, ownBytes);
    cached = Objects.requireNonNullElse(cached, List.of());
  }

  static StoreUse ofExecutor(String executorId, EmbeddedStore store) {
    StoreStats stats = store.stats();
    return new StoreUse(
        executorId,
        false,
        UP,
        store.medium(),
        store.provider(),
        stats.poolCapacityBytes(),
        stats.poolUsedBytes(),
        stats.poolUsedBytes(),
        stats.overflowUsedBytes(),
        0,
        store.cacheUse());
  }

  /** Takes nothing of other applications but their total. */
  public static StoreUse ofServer(
      String name, ServerStatus status, String application, Set<String> sharedCaches) {
    List<ServerStatus.Use> own =
        status.applications().stream().filter(use -> use.name().equals(application)).toList();
    return new StoreUse(
        name,
        true,
        status.draining() ? DRAINING : UP,
        status.medium(),
        status.provider(),
        status.poolBytes(),
        status.poolUsedBytes(),
        own.stream().mapToLong(ServerStatus.Use::poolBytes).sum(),
        own.stream().mapToLong(ServerStatus.Use::overflowBytes).sum(),
        0,
        status.applications().stream()
            .filter(use -> use.name().equals(application) || sharedCaches.contains(use.name()))
            .flatMap(use -> use.cached().stream())
            .toList());
  }

  long cachedBytes() {
    return cached.stream().mapToLong(CacheUse::bytes).sum();
  }

  public boolean gone() {
    return state.equals(GONE);
  }

  /** The same store, once its executor has ended or its server has stopped answering. */
  public StoreUse ended() {
    return new StoreUse(
        name, server, GONE, medium, provider, poolBytes, 0, 0, 0, peakBytes, List.of());
  }

  /** Also true if the two are the same. */
  public boolean differsOnlyInOthersUse(StoreUse other) {
    return other.equals(
        new StoreUse(
            name,
            server,
            state,
            medium,
            provider,
            poolBytes,
            other.usedBytes,
            ownBytes,
            overflowBytes,
            peakBytes,
            cached));
  }

  /** This sample, with the peak of an earlier one. */
  public StoreUse after(StoreUse earlier) {
    long peak = Math.max(peakBytes, earlier.peakBytes);
    return new StoreUse(
        name,
        server,
        state,
        medium,
        provider,
        poolBytes,
        usedBytes,
        ownBytes,
        overflowBytes,
        peak,
        cached);
  }
}
