package org.apache.spark.shuffle.rpmem.executor;

import java.nio.charset.StandardCharsets;
import java.util.UUID;
import org.apache.spark.storage.BlockManagerId;
import scala.Option;

/**
 * Where a map status says that output on servers or on a file system is. Spark drops output by the
 * id of a lost executor and by the host of a lost worker, so both are made up: one pair for each
 * node daemon, replica set or folder. The real address is the topology info.
 */
public final class ServerLocation {
  private static final String PREFIX = "rpmem-";
  private static final int UNUSED_PORT = 1;

  /** No executor is ever here. YARN's scheduler would look up a name in DNS, to find its rack. */
  private static final String NO_HOST = "0.0.0.0";

  private ServerLocation() {}

  /** Takes null, which is the location of a failure to fetch statuses. */
  public static boolean is(BlockManagerId location) {
    return location != null && location.executorId().startsWith(PREFIX);
  }

  static BlockManagerId ofReplicas(String address) {
    return near(NO_HOST, address);
  }

  /** Reducers still go to their data, unless the host is an IPv6 literal, which Spark refuses. */
  static BlockManagerId ofDaemon(String address, String executorHost) {
    return near(executorHost.contains(":") ? NO_HOST : executorHost, address);
  }

  /** The scheduler reads {@code executor_HOST_ID} as a preference for HOST. */
  private static BlockManagerId near(String host, String address) {
    String id = idOf(address);
    return BlockManagerId.apply(
        id, "executor_" + host + "_" + id, UNUSED_PORT, Option.apply(address));
  }

  private static String idOf(String address) {
    UUID digest = UUID.nameUUIDFromBytes(address.getBytes(StandardCharsets.UTF_8));
    return PREFIX + Long.toHexString(digest.getMostSignificantBits());
  }
}
