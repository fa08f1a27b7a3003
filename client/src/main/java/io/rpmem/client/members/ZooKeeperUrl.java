package io.rpmem.client.members;

import static java.util.stream.Collectors.joining;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * {@code zk://host:port[,host:port]/path}. It uses nothing of Curator's, which may be absent.
 *
 * @param ensemble ZooKeeper's connect string
 * @param path the node whose children are the servers
 */
public record ZooKeeperUrl(String ensemble, String path) {
  /** The one child of the path that is not a server. */
  static final String FILES = "files";

  private static final int DEFAULT_PORT = 2181;
  private static final Pattern SYNTAX =
      Pattern.compile("(?i:zk)://([^/]+)((?:/(?!\\.\\.?(?:/|$))[\\p{Graph}&&[^/,]]+)+)/?");

  static boolean isMeant(String servers) {
    return servers.contains("://");
  }

  public static ZooKeeperUrl parse(String typed) {
    Matcher parts = SYNTAX.matcher(typed.strip());
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "'%s' is not zk://HOST:PORT/PATH, with a path such as /rpmem.".formatted(typed));
    }
    return new ZooKeeperUrl(
        FixedList.parse(parts.group(1), DEFAULT_PORT).servers().stream()
            .map(HostPort::toString)
            .collect(joining(",")),
        parts.group(2));
  }

  /** The node whose children are the pool's file systems. */
  public String filesPath() {
    return path + "/" + FILES;
  }

  @Override
  public String toString() {
    return "zk://" + ensemble + path;
  }
}
