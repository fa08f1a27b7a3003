package io.rpmem.server;

import static io.rpmem.client.store.TestStores.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rpmem.client.Address;
import io.rpmem.client.RpmemClient;
import io.rpmem.client.cluster.Application;
import io.rpmem.client.read.Fetch;
import io.rpmem.client.read.Source;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.client.store.Shape;
import io.rpmem.client.store.TestStores;
import io.rpmem.client.write.ObjectWriter;
import io.rpmem.format.GroupId;
import io.rpmem.jni.ObjectPool;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.testkit.Folders;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A pool of each released format must open whole. An archive is never changed. For a new format,
 * run with {@code -Drpmem.test.saveTo=FILE.zip} and add that file beside the others.
 */
class StoredFormatTest {
  private static final Shape SMALL = new Shape(7, 3, 2, 20, 100, 3);
  private static final int FILLER_MIB = 14;

  @RegisterExtension final TestStores stores = new TestStores();
  private final TestCluster cluster = new TestCluster(stores);

  @ParameterizedTest
  @ValueSource(strings = {"rpmem-server-v1", "rpmem-server-v2"})
  void aPoolOfAReleasedFormatOpensWholeAndAgain(String format) throws Exception {
    TestCluster.Node node = unpack(format);
    check(node.start());
    node.restart();
    check(node);
    node.stop();
    assertThatThrownBy(() -> ObjectPool.open(poolFile(node), "rpmem-server-v1").close())
        .as("the first release, which would erase today's records")
        .hasMessageContaining("layout");
  }

  @Test
  void aConversionThatWasCutShortGoesOn() throws Exception {
    TestCluster.Node node = unpack("rpmem-server-v1");
    Path overflow;
    try (Stream<Path> files = Files.walk(node.overflowDir)) {
      overflow = files.filter(file -> file.toString().endsWith(".map")).findAny().orElseThrow();
    }
    byte[] unconverted = Files.readAllBytes(poolFile(node));
    byte[] rest = Files.readAllBytes(overflow);
    // The new name reached the medium, and its checksum did not.
    unconverted[4096 + "rpmem-server-v".length()] = '2';
    Files.write(poolFile(node), unconverted);
    // The map that overflows cannot be read this time.
    Files.delete(overflow);
    Files.createSymbolicLink(overflow, overflow.getFileName());
    assertThatThrownBy(node::start).isInstanceOf(IOException.class);

    Files.delete(overflow);
    Files.write(overflow, rest);
    check(node.start());
  }

  private TestCluster.Node unpack(String format) throws Exception {
    assumeTrue(
        System.getProperty("os.arch").equals("amd64"),
        "libpmemobj ties a pool to its architecture");
    TestCluster.Node node = smallNode();
    try (FileSystem zip =
        FileSystems.newFileSystem(Path.of(getClass().getResource("/" + format + ".zip").toURI()))) {
      Folders.copy(zip.getPath("pool"), node.poolDirs.get(0));
      Folders.copy(zip.getPath("overflow"), node.overflowDir);
    }
    return node;
  }

  private static Path poolFile(TestCluster.Node node) {
    return node.poolDirs.get(0).resolve("rpmem-server.0.pool");
  }

  @Test
  void soDoesOneOfThisRelease() throws Exception {
    TestCluster.Node node = smallNode().start();
    RemoteStore client = cluster.local(application(), false);
    SMALL.write(client);
    try (RpmemClient namespace = namespace()) {
      Address address = namespace.alloc(8);
      namespace.write(address, 2, new byte[] {1, 2, 3});
      namespace.put("address", address.toString().getBytes(UTF_8));
      namespace.put("deleted", new byte[1]);
      namespace.delete("deleted");
    }
    try (ObjectWriter writer = client.create(GroupId.ofShuffle(8).object(0), 1)) {
      writer.beginRun(FILLER_MIB * MIB);
      for (int piece = 0; piece < FILLER_MIB; piece++) {
        writer.write(filler(piece), 0, MIB);
      }
      writer.endSegment(0);
      writer.endRun();
      writer.commit();
    }
    node.stop();
    String archive = System.getProperty("rpmem.test.saveTo");
    if (archive != null) {
      try (FileSystem zip = FileSystems.newFileSystem(Path.of(archive), Map.of("create", "true"))) {
        Folders.copy(node.poolDirs.get(0), zip.getPath("pool"));
        Folders.copy(node.overflowDir, zip.getPath("overflow"));
      }
    }
    check(node.start());
  }

  private void check(TestCluster.Node node) throws IOException {
    ServerStatus status = node.status();
    assertThat(status.applications())
        .extracting(ServerStatus.Use::name)
        .containsExactly("namespace", "stored");
    assertThat(status.overflowUsedBytes()).isPositive();
    try (RpmemClient namespace = namespace()) {
      Address address = Address.parse(new String(namespace.get("address").orElseThrow(), UTF_8));
      assertThat(namespace.read(address, 0, 8)).containsExactly(0, 0, 1, 2, 3, 0, 0, 0);
      assertThat(namespace.get("deleted")).isEmpty();
    }
    RemoteStore client = cluster.local(application(), false);
    SMALL.check(client, client.home(), 0, SMALL.partitions());
    SMALL.check(client, client.home(), 17, 18);
    try (Fetch fetch =
        client.fetch(
            GroupId.ofShuffle(8), 0, 1, List.of(new Source(client.home(), new long[] {0})))) {
      assertThat(fetch.next()).isTrue();
      byte[] found = new byte[MIB];
      for (int piece = 0; piece < FILLER_MIB; piece++) {
        fetch.readFully(found, 0, MIB);
        assertThat(Arrays.mismatch(found, filler(piece))).isEqualTo(-1);
      }
    }
  }

  private TestCluster.Node smallNode() throws IOException {
    TestCluster.Node node = cluster.node();
    node.poolBytes = 16 * MIB;
    return node;
  }

  private RpmemClient namespace() throws IOException {
    return RpmemClient.builder(cluster.list(), "namespace").token("t").replicas(1).connect();
  }

  private static Application application() {
    return new Application("stored", new UUID(1, 1), "", Duration.ofHours(1));
  }

  /** Keeps the archive small. */
  private static byte[] filler(int piece) {
    byte[] bytes = new byte[MIB];
    Arrays.fill(bytes, (byte) (piece + 1));
    return bytes;
  }
}
