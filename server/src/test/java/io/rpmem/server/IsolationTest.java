package io.rpmem.server;

import static io.rpmem.client.store.TestStores.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.client.store.Shape;
import io.rpmem.client.store.TestStores;
import io.rpmem.format.GroupId;
import io.rpmem.jni.RawMemory;
import io.rpmem.store.media.BootId;
import io.rpmem.store.protocol.Merging;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.ObjectRequest;
import io.rpmem.store.protocol.Reply;
import io.rpmem.store.protocol.Reply.Page;
import io.rpmem.store.protocol.Request;
import io.rpmem.store.protocol.ServerRequest;
import io.rpmem.testkit.Await;
import io.rpmem.transport.LocalBuffer;
import io.rpmem.transport.Peer;
import io.rpmem.transport.RegionClient;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A server with a secret, and two applications that both have it. */
class IsolationTest {
  private static final Shape SHAPE = new Shape(0, 1, 1, 1, 400_000, 0);

  @RegisterExtension final TestStores stores = new TestStores();
  private final TestCluster cluster = new TestCluster(stores);
  private Path serverSecret;
  private TestCluster.Node node;

  @BeforeEach
  void start() throws IOException {
    serverSecret = secretFile("old\n");
    cluster.secretFile = Optional.of(serverSecret);
    node = cluster.node();
    node.poolBytes = 16 * MIB;
    node.start();
  }

  private Path secretFile(String text) throws IOException {
    return Files.writeString(stores.diskDirectory().resolve("secret"), text);
  }

  /** Asks for a mapping too, as a reader on this host does. */
  private static Page locate(ServerLink link, int shuffleId) throws IOException {
    Request.Locate locate =
        new Request.Locate(
            link.storeId(),
            BootId.read(),
            GroupId.ofShuffle(shuffleId),
            0,
            1,
            0,
            false,
            new long[] {0},
            Merging.GATHER,
            Long.MAX_VALUE,
            0);
    return (Page)
        Message.decode(RpcConnection.await(link.connection().call(locate.encode())), Reply.class);
  }

  private byte[] read(Peer peer, long key, long address, int bytes) throws IOException {
    try (RegionClient client = RegionClient.open(TestCluster.fabric())) {
      LocalBuffer buffer = client.allocate(bytes);
      RpcConnection.await(client.read(peer, key, address, buffer, 0, bytes));
      byte[] copy = new byte[bytes];
      RawMemory.get(buffer.address(), copy, 0, bytes);
      return copy;
    }
  }

  @Test
  void aClientWithoutTheSecretGetsNothing() throws IOException {
    cluster.secretFile = Optional.empty();
    assertThatThrownBy(node::status)
        .hasMessageContainingAll("only one of the two ends has a secret", "secretFile");
    cluster.secretFile = Optional.of(secretFile("guess"));
    assertThatThrownBy(node::status).hasMessageContaining("different secrets");
  }

  @Test
  void theSecretIsRotatedWithoutARestart() throws IOException {
    Path old = secretFile("old");
    Path fresh = secretFile("\uFEFF# since May\r\n new \r\n");
    cluster.secretFile = Optional.of(old);
    RemoteStore running = cluster.pool(cluster.application("running"), 1);
    List<String> addresses = SHAPE.write(running);

    Files.writeString(serverSecret, "old\nnew\n");
    assertThat(node.status().maps()).isEqualTo(1);
    cluster.secretFile = Optional.of(fresh);
    assertThat(node.status().maps()).isEqualTo(1);

    Files.writeString(serverSecret, "new\n");
    assertThat(node.status().maps()).isEqualTo(1);
    SHAPE.check(running, addresses);
    cluster.secretFile = Optional.of(old);
    assertThatThrownBy(node::status).hasMessageContaining("different secrets");

    Files.writeString(serverSecret, "\n");
    cluster.secretFile = Optional.empty();
    assertThatThrownBy(node::status).hasMessageContaining("cannot read its secret");
  }

  @Test
  void oneApplicationCannotReadOrFreeAnothersByRequest() throws IOException {
    RemoteStore owner = cluster.pool(cluster.application("same name"), 1);
    List<String> addresses = SHAPE.write(owner);
    Application other = cluster.application("same name");
    assertThatThrownBy(() -> SHAPE.check(cluster.pool(other, 1), addresses))
        .hasMessageContaining("does not hold it");
    ServerLink link = cluster.link(node, Optional.of(other));
    link.ask(new ObjectRequest.Delete(GroupId.ofShuffle(0).object(0)));
    link.ask(
        new ObjectRequest.DeleteGroups(
            List.of(new ObjectRequest.Deletion(GroupId.ofShuffle(0), -1000))));
    link.ask(new ServerRequest.End());
    SHAPE.check(owner, addresses);
  }

  @Test
  void oneApplicationCannotReadAnothersByKeyOrMapping() throws IOException {
    List<Page> pages = new ArrayList<>();
    for (String name : List.of("owner", "other")) {
      Application application = cluster.application(name);
      SHAPE.write(cluster.pool(application, 1));
      pages.add(locate(cluster.link(node, Optional.of(application)), 0));
    }
    assertThat(pages).noneMatch(Page::isMapped);
    Page owners = pages.get(0);
    Peer others = pages.get(1).peer();
    long[] extent = owners.extents();
    assertThat(read(owners.peer(), extent[0], extent[1], 100)).isNotEqualTo(new byte[100]);

    assertThatThrownBy(() -> read(others, extent[0], extent[1], 100))
        .isInstanceOf(IOException.class);
    Peer wrongToken =
        new Peer(others.provider(), others.host(), owners.peer().port(), others.token());
    assertThatThrownBy(() -> read(wrongToken, extent[0], extent[1], 100))
        .isInstanceOf(IOException.class);
    long[] own = pages.get(1).extents();
    assertThatThrownBy(() -> read(others, own[0], own[1], 3 * MIB)).isInstanceOf(IOException.class);
    assertThat(Files.getPosixFilePermissions(node.poolDirs.get(0).resolve("rpmem-server.0.pool")))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void aSlabThatChangesHandsIsRevokedAndBlank() throws Exception {
    Application first = cluster.application("first");
    ServerLink firstLink = cluster.link(node, Optional.of(first));
    new Shape(0, 1, 1, 1, 30 * MIB, 0).write(cluster.pool(first, 1));
    Page old = locate(firstLink, 0);
    firstLink.connection().send(new Request.Release(old.leaseId()).encode());
    firstLink.ask(new ObjectRequest.Delete(GroupId.ofShuffle(0).object(0)));
    Await.until("the map is free", () -> node.status().poolUsedBytes() == 0);

    Application second = cluster.application("second");
    SHAPE.write(cluster.pool(second, 1));
    assertThat(node.status().overflowUsedBytes()).isZero();
    Page page = locate(cluster.link(node, Optional.of(second)), 0);
    long[] extent = page.extents();
    assertThat(Arrays.mismatch(read(page.peer(), extent[0], extent[1] + MIB, MIB), new byte[MIB]))
        .isEqualTo(-1);
    assertThatThrownBy(() -> read(old.peer(), old.extents()[0], old.extents()[1], 100))
        .isInstanceOf(IOException.class);
  }

  @Test
  void aServerWithNoSecretRefusesToListenBeyondLoopback() throws IOException {
    cluster.secretFile = Optional.empty();
    TestCluster.Node open = cluster.node();
    open.host = "0.0.0.0";
    assertThatThrownBy(open::start).hasMessageContainingAll("--secret-file", "--insecure");
  }
}
