package io.rpmem.hadoop.fs;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.AccessNames;
import io.rpmem.client.members.ZooKeeperUrl;
import io.rpmem.client.read.RetryPolicy;
import io.rpmem.client.store.ClientConfig;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.transport.IoBudget;
import io.rpmem.transport.PortRange;
import io.rpmem.transport.SettingNames;
import io.rpmem.transport.TransportConfig;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;

/** A file system's name, and the values under {@code fs.rpmem.}, read and checked. */
record MountSettings(
    String name, ZooKeeperUrl servers, int replicas, Access access, ClientConfig client) {
  static final String PREFIX = "fs.rpmem.";

  private static final AccessNames NAMES =
      new AccessNames(
          PREFIX + "secretFile",
          PREFIX + "secretFile and the servers' --secret-file",
          PREFIX + "timeout",
          new SettingNames(
              PREFIX + "provider",
              PREFIX + "interface",
              PREFIX + "ports",
              "each process on a host needs one for each file system",
              PREFIX + "timeout",
              ""),
          PREFIX + "servers",
          PREFIX + "replicas",
          "the retries",
          PREFIX + "sameHostMapping");

  /** The settings as people type them: in any letter case, with spaces around. */
  private static final class Values {
    private final Map<String, String> typed = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    Values(Configuration conf) {
      typed.putAll(conf.getValByRegex("(?i)^" + Pattern.quote(PREFIX)));
    }

    <T> T get(String name, String otherwise, String accepted, Function<String, T> parser)
        throws IOException {
      String text = typed.getOrDefault(PREFIX + name, "").strip();
      try {
        return parser.apply(text.isEmpty() ? otherwise : text);
      } catch (IllegalArgumentException e) {
        throw new IOException(
            "%s is %s. Set it to %s."
                .formatted(PREFIX + name, text.isEmpty() ? "not set" : "'" + text + "'", accepted),
            e);
      }
    }
  }

  static MountSettings of(URI uri, Configuration conf) throws IOException {
    String name = Objects.toString(uri.getAuthority(), "").toLowerCase(Locale.ROOT);
    if (!name.matches("[a-z0-9][a-z0-9._-]{0,62}")) {
      throw new IOException(
          "'%s' names no file system. Write rpmem://NAME/path, with a name of up to 63 letters, digits, dots, hyphens and underscores. The servers' address goes in %sservers."
              .formatted(uri, PREFIX));
    }
    var values = new Values(conf);
    Duration timeout = values.get("timeout", "10s", "a time from 1s to 1h", MountSettings::timeout);
    var transport =
        new TransportConfig(
            values.get("provider", "auto", "auto, verbs or tcp", text -> text),
            "",
            values.get(
                "interface",
                "",
                "cards, interfaces or subnets",
                text -> List.of(text.split(",", -1))),
            values.get(
                "ports",
                "",
                "a range such as 41000-41099",
                text -> text.isEmpty() ? PortRange.ANY : PortRange.parse(text)),
            timeout,
            NAMES.transport(),
            IoBudget.ofThisHost());
    return new MountSettings(
        name,
        values.get(
            "servers",
            "",
            "the servers' --zookeeper address, such as zk://127.0.0.1:2181/rpmem. In Spark, put"
                + " spark.hadoop. before the name",
            ZooKeeperUrl::parse),
        values.get(
            "replicas",
            "2",
            "a number from 1 to " + ObjectName.MAX_REPLICAS,
            MountSettings::replicas),
        new Access(
            values.get(
                "secretFile",
                "",
                "a path",
                text -> Optional.of(text).filter(path -> !path.isEmpty()).map(Path::of)),
            timeout,
            NAMES),
        new ClientConfig(
            transport,
            values.get("sameHostMapping", "true", "true or false", MountSettings::flag),
            /* readBufferBytes= */ 0,
            RetryPolicy.NONE));
  }

  private static Duration timeout(String text) {
    long millis =
        new Configuration(false)
                .getTimeDurationHelper(PREFIX + "timeout", text.replace(" ", ""), SECONDS)
            * 1000;
    require(1000 <= millis && millis <= Duration.ofHours(1).toMillis());
    return Duration.ofMillis(millis);
  }

  private static int replicas(String text) {
    int count = Integer.parseInt(text);
    require(1 <= count && count <= ObjectName.MAX_REPLICAS);
    return count;
  }

  private static boolean flag(String text) {
    require(text.matches("(?i)true|false"));
    return Boolean.parseBoolean(text);
  }

  private static void require(boolean accepted) {
    if (!accepted) {
      throw new IllegalArgumentException("not among the accepted values");
    }
  }
}
