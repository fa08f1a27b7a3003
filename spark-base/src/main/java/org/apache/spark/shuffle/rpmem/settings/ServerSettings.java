package org.apache.spark.shuffle.rpmem.settings;

import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.Application;
import io.rpmem.store.protocol.Merging;
import java.time.Duration;
import java.util.UUID;

/**
 * The settings of the two store modes that keep map output on servers.
 *
 * @param pooled true for {@code pool}, and false for {@code node}
 * @param servers empty only under {@code node}
 * @param spillToPool false under {@code node}
 */
public record ServerSettings(
    boolean pooled,
    String servers,
    int replicas,
    Access access,
    Duration lease,
    boolean fallback,
    String label,
    Merging merge,
    boolean sortAtStore,
    boolean spillToPool) {

  static ServerSettings read(SettingValues values, boolean pooled, Duration networkTimeout) {
    String servers = values.get(Declarations.SERVERS);
    boolean fallback = values.get(Declarations.FALLBACK);
    // The driver chooses the fallback, before any executor has told it of a daemon.
    if (servers.isEmpty() && (pooled || fallback)) {
      throw new IllegalArgumentException(
          "%s needs %s. Set it to %s."
              .formatted(
                  Setting.PREFIX + (pooled ? "store=pool" : "fallback=true"),
                  Declarations.SERVERS.key(),
                  Declarations.SERVERS.type().accepted()));
    }
    return new ServerSettings(
        pooled,
        servers,
        pooled
            ? values.get(Declarations.REPLICAS)
            : values.overrule(
                Declarations.REPLICAS, 1, "store=node keeps one copy. Set store=pool for more"),
        new Access(
            values.get(Declarations.SECRET_FILE),
            values.get(Declarations.SERVER_TIMEOUT),
            networkTimeout),
        values.get(Declarations.LEASE),
        fallback,
        values.get(Declarations.LABEL),
        values.get(Declarations.MERGE),
        values.get(Declarations.SORT_AT_STORE),
        pooled
            ? values.get(Declarations.SPILL_TO_POOL)
            : values.overrule(
                Declarations.SPILL_TO_POOL,
                false,
                "store=node keeps spills in the executor's own pool. Set store=pool"));
  }

  /** Draws the application's key. Node daemons are told of no peers, so they copy nothing. */
  public Application newApplication(String id) {
    return new Application(labelled(id), UUID.randomUUID(), pooled ? servers : "", lease);
  }

  /** The name by which servers know a tenant of this application's. */
  public String labelled(String id) {
    return label.isEmpty() ? id : label + "/" + id;
  }
}
