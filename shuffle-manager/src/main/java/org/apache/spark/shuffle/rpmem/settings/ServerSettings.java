package org.apache.spark.shuffle.rpmem.settings;

import io.rpmem.store.cluster.Access;
import io.rpmem.store.cluster.Application;
import io.rpmem.store.members.Membership;
import io.rpmem.store.protocol.MapName;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * The settings of the two placements that keep map output on servers.
 *
 * @param pooled true for {@code pool}, and false for {@code node}
 * @param servers empty only under {@code node}
 */
public record ServerSettings(
    boolean pooled, String servers, int replicas, Access access, Duration lease, boolean fallback) {
  static final List<String> NAMES =
      List.of("servers", "replicas", "secretFile", "serverTimeout", "lease", "fallback");

  static ServerSettings read(SettingValues values, boolean pooled, Duration networkTimeout) {
    boolean fallback = values.flag("fallback", false);
    String secretFile = values.text("secretFile", "");
    var access =
        new Access(
            secretFile.isEmpty() ? Optional.empty() : Optional.of(Path.of(secretFile)),
            values.duration("serverTimeout", Duration.ofSeconds(10), Duration.ofHours(1)),
            networkTimeout);
    if (!pooled && !values.text("replicas", "1").equals("1")) {
      values.ignore("replicas", "store=node keeps one copy. Set store=pool for more");
    }
    return new ServerSettings(
        pooled,
        servers(values, pooled, fallback),
        pooled ? values.count("replicas", 2, MapName.MAX_REPLICAS) : 1,
        access,
        values.duration("lease", Duration.ofMinutes(10), Duration.ofDays(7)),
        fallback);
  }

  private static String servers(SettingValues values, boolean pooled, boolean fallback) {
    String servers = values.text("servers", "");
    String forms = "host:port,host:port or zk://host:port/path";
    if (servers.isEmpty()) {
      if (pooled || fallback) {
        // The driver chooses the fallback, before any executor has told it of a daemon.
        throw SettingValues.missing("servers", pooled ? "store=pool" : "fallback=true", forms);
      }
      return servers;
    }
    try {
      Membership.check(servers);
    } catch (IllegalArgumentException e) {
      IllegalArgumentException invalid = values.invalid("servers", forms);
      invalid.initCause(e);
      throw invalid;
    }
    return servers;
  }

  /** Draws the application's key. Node daemons are told of no peers, so they copy nothing. */
  public Application newApplication(String name) {
    return new Application(name, UUID.randomUUID(), pooled ? servers : "", lease);
  }
}
