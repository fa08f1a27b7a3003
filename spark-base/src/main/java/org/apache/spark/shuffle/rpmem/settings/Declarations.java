package org.apache.spark.shuffle.rpmem.settings;

import static org.apache.spark.shuffle.rpmem.settings.Setting.Scope.ALL;
import static org.apache.spark.shuffle.rpmem.settings.Setting.Scope.POOL;

import io.rpmem.client.members.HostPort;
import io.rpmem.client.members.Membership;
import io.rpmem.store.protocol.Merging;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.transport.PortRange;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.shuffle.rpmem.settings.Setting.Scope;

/**
 * Every setting of ours. The tables of {@code docs/settings.md} are generated from these, in this
 * order, by {@code SettingsPageTest}.
 */
final class Declarations {
  private static final List<Setting<?>> DECLARED = new ArrayList<>();

  static final Setting<String> STORE =
      declare(
          "store",
          ALL,
          ValueType.oneOf("embedded", "node", "pool", "filesystem"),
          "embedded",
          "The [store mode](how-it-works.md#store-modes), which says where map output is kept.");

  static final Setting<List<String>> POOL_DIR =
      declare(
          "pool.dir",
          ALL,
          ValueType.list("directories or DAX devices"),
          List.of(),
          "`/dev/shm` if it is roomy, else Spark's local directories",
          "[Where an executor keeps its pool](deployment.md#where-an-executor-keeps-its-pool), best"
              + " first.");

  static final Setting<Long> POOL_SIZE =
      declare(
          "pool.size",
          ALL,
          ValueType.SIZE,
          0L,
          "Depends on the free space and memory",
          "The largest size of one executor's pool, from `8m`. More overflows to disk.");

  static final Setting<String> PROVIDER =
      declare(
          "provider",
          ALL,
          ValueType.of("auto, verbs or tcp", text -> text.toLowerCase(Locale.ROOT)),
          "auto",
          "The libfabric provider. `auto` takes `verbs` on a host with a usable RDMA card, and"
              + " otherwise `tcp`, with a warning if there is a card.");

  static final Setting<List<String>> INTERFACE =
      declare(
          "interface",
          ALL,
          ValueType.list("cards, interfaces or subnets"),
          List.of(),
          "On `verbs`, a card on the executor's NUMA node. On `tcp`, the one with its address.",
          "The cards to choose from, best first, such as `mlx5_0` or `10.1.0.0/16`. `mlx5_0+mlx5_1`"
              + " uses [both at once](deployment.md#several-cards).");

  static final Setting<PortRange> PORTS =
      declare(
          "ports",
          ALL,
          ValueType.PORTS,
          PortRange.ANY,
          "Any free ports",
          "The ports to listen on. Each executor takes two, or three with servers.");

  static final Setting<Boolean> SAME_HOST_MAPPING =
      declare(
          "sameHostMapping",
          ALL,
          ValueType.FLAG,
          "true",
          "Whether to read other stores on the same host through a"
              + " [mapping](how-it-works.md#read-paths), and not over the fabric.");

  static final Setting<Long> READ_BUFFER =
      declare(
          "readBuffer",
          ALL,
          ValueType.sizeUpTo(1024),
          0L,
          "`32m` for each 8 cores up to `256m`, or a quarter of the memlock limit on `verbs` if"
              + " that is less",
          "The buffer that receives an executor's reads over the fabric.");

  static final Setting<Integer> OPEN_PEERS =
      declare(
          "openPeers",
          ALL,
          ValueType.countUpTo(65536),
          0,
          "256 on `tcp`, and 2,048 on `verbs`",
          "How many [connections for reads](deployment.md#large-executors-and-clusters) an executor"
              + " keeps open.");

  /** The limit keeps a run well below 2 GiB, whatever its index and one last record add. */
  static final Setting<Long> WRITE_BUFFER =
      declare(
          "writeBuffer",
          ALL,
          ValueType.sizeUpTo(128),
          "32m",
          "The most that a map task buffers before it writes a run.");

  static final Setting<String> SERVERS =
      declare(
          "servers",
          Scope.SERVERS,
          ValueType.of("host:port,host:port or zk://host:port/path", Declarations::servers),
          "",
          "None",
          "The servers, whose port defaults to "
              + HostPort.DEFAULT_PORT
              + ". `pool` mode requires this. In `node` mode, an executor takes the entry on its"
              + " own host, or else tries the default port there if no list is set.");

  static final Setting<Optional<Path>> SECRET_FILE =
      declare(
          "secretFile",
          Scope.SERVERS,
          ValueType.of("a path", text -> Optional.of(Path.of(text))),
          Optional.empty(),
          "None",
          "The file with the servers' secret. The driver and every executor read it at this path.");

  static final Setting<Duration> SERVER_TIMEOUT =
      declare(
          "serverTimeout",
          Scope.SERVERS,
          ValueType.timeUpTo(Duration.ofHours(1)),
          "10s",
          "How long a server may be silent before it counts as lost, and how long to wait when"
              + " none is left. In `node` mode, make it longer than a restart of the server.");

  static final Setting<Duration> LEASE =
      declare(
          "lease",
          Scope.SERVERS,
          ValueType.timeUpTo(Duration.ofDays(7)),
          "10m",
          "How long servers keep the data of an application that died, counted from its last"
              + " connection.");

  static final Setting<Boolean> FALLBACK =
      declare(
          "fallback",
          Scope.SERVERS,
          ValueType.FLAG,
          "false",
          "Whether new shuffles [use stock Spark's files](how-it-works.md#fallback) while no"
              + " server is alive. It requires `servers`.");

  static final Setting<String> LABEL =
      declare(
          "label",
          Scope.SERVERS,
          ValueType.of(
              "up to 64 letters, digits, dots, hyphens and underscores", Declarations::label),
          "",
          "None",
          "Servers know the application as `LABEL/ID`, so that an operator's [quotas and"
              + " weights](servers.md#share-servers-between-applications) can name it.");

  static final Setting<Merging> MERGE =
      declare(
          "merge",
          Scope.SERVERS,
          ValueType.oneOf(Merging.values()),
          "ahead",
          "How a server brings a reducer's [small segments](shuffle.md#many-small-blocks)"
              + " together.");

  static final Setting<Boolean> SORT_AT_STORE =
      declare(
          "sortAtStore",
          Scope.SERVERS,
          ValueType.FLAG,
          "false",
          "Whether [servers sort](shuffle.md#sorting-on-the-servers) a reducer's records.");

  static final Setting<Integer> REPLICAS =
      declare(
          "replicas",
          POOL,
          ValueType.countUpTo(ObjectName.MAX_REPLICAS),
          "2",
          "How many [servers keep](servers.md#replication-and-repair) each map's output.");

  static final Setting<Boolean> SPILL_TO_POOL =
      declare(
          "spillToPool",
          POOL,
          ValueType.FLAG,
          "false",
          "Whether [spills](shuffle.md#memory-and-spills) go to the servers, and not to the"
              + " executor's own pool.");

  static final Setting<String> FILESYSTEM_DIR =
      declare(
          "filesystem.dir",
          Scope.FILESYSTEM,
          ValueType.of("a URI such as hdfs:///shuffle or s3a://bucket/shuffle", Declarations::uri),
          "",
          "None",
          "The folder on a [Hadoop file system](file-systems.md#shuffle-on-any-hadoop-file-system)"
              + " in which each application gets one of its own. It is required.");

  private Declarations() {}

  /** Without a scheme, a laptop's setting would mean each executor's own disk on a cluster. */
  private static String uri(String text) {
    URI uri = new org.apache.hadoop.fs.Path(text).toUri();
    ValueType.require(uri.getScheme() != null);
    return uri.getPath().isEmpty() ? text + "/" : text;
  }

  static List<Setting<?>> all() {
    return List.copyOf(DECLARED);
  }

  /** The default is given as a user would type it. */
  private static <T> Setting<T> declare(
      String name, Scope scope, ValueType<T> type, String typed, String meaning) {
    return declare(name, scope, type, type.parser().apply(typed), "`" + typed + "`", meaning);
  }

  /** The default depends on the host, or there is none. {@code unset} tells the code so. */
  private static <T> Setting<T> declare(
      String name, Scope scope, ValueType<T> type, T unset, String defaultText, String meaning) {
    var setting = new Setting<>(name, scope, type, unset, defaultText, meaning);
    DECLARED.add(setting);
    return setting;
  }

  private static String label(String text) {
    ValueType.require(text.matches("[\\p{L}\\p{N}._-]{1,64}"));
    return text;
  }

  private static String servers(String text) {
    Membership.check(text);
    return text;
  }
}
