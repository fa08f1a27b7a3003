package io.rpmem.store.protocol;

import java.util.List;

/**
 * What a server holds, and how it is shared. Like the metrics, it calls every object a map.
 *
 * @param underReplicatedMaps maps with fewer copies than asked for. While the server drains: the
 *     maps, writes and obstacles that still need it.
 * @param requests since the server started, without pings and requests for the status
 * @param traffic since the server started, with the applications that have ended
 * @param obstacles during a drain, the client data that copying cannot move, and what to do
 */
public record ServerStatus(
    long storeId,
    String medium,
    String provider,
    boolean draining,
    long poolBytes,
    long poolUsedBytes,
    long overflowUsedBytes,
    long maps,
    long underReplicatedMaps,
    int connections,
    long requests,
    List<Use> applications,
    Traffic traffic,
    List<String> obstacles)
    implements Message {
  /** One application's share. Several may have one name. */
  public record Use(
      String name,
      long poolBytes,
      long overflowBytes,
      long maps,
      Limits limits,
      Traffic traffic,
      List<CacheUse> cached) {}

  /** A wait is the time for which at least one of an application's requests was held back. */
  public record Traffic(
      long writtenBytes, long readBytes, long writeWaitNanos, long readWaitNanos) {}
}
