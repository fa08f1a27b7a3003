package io.rpmem.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.client.store.Shape;
import io.rpmem.client.store.TestStores;
import io.rpmem.format.GroupId;
import io.rpmem.store.codec.FieldEncoder;
import io.rpmem.store.media.BootId;
import io.rpmem.store.protocol.Merging;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.protocol.ObjectRequest;
import io.rpmem.store.protocol.Request;
import io.rpmem.store.protocol.SendSource;
import io.rpmem.store.protocol.ServerReply;
import io.rpmem.store.protocol.ServerRequest;
import io.rpmem.store.protocol.ServerRequest.Hello;
import io.rpmem.store.protocol.WriteRequest;
import io.rpmem.testkit.Await;
import io.rpmem.transport.Peer;
import io.rpmem.transport.rpc.RpcClient;
import io.rpmem.transport.rpc.RpcConfig;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Whatever one connection sends, the server goes on serving the others. */
class BadClientTest {
  private static final Shape SHAPE = new Shape(0, 2, 1, 3, 1000, 0);

  @RegisterExtension final TestStores stores = new TestStores();
  private final TestCluster cluster = new TestCluster(stores);

  private RpcConnection connect(TestCluster.Node node) {
    return stores
        .closeLater(new RpcClient(new RpcConfig(Optional.empty(), Duration.ofSeconds(30))))
        .connect(node.host, node.port);
  }

  @Test
  void aMalformedOrOversizedMessageClosesItsConnectionAlone() throws IOException {
    TestCluster.Node node = cluster.node().start();
    Application application = cluster.application("bystander");
    RemoteStore bystander = cluster.pool(application, 1);
    List<String> addresses = SHAPE.write(bystander);
    byte[] free = new ObjectRequest.Delete(GroupId.ofShuffle(0).object(0)).encode();
    for (byte[] message :
        List.of(
            new byte[0],
            new byte[] {(byte) 200},
            Arrays.copyOf(new Request.Release(1).encode(), 2),
            ServerReply.DONE.encode(),
            Arrays.copyOf(free, free.length - 1),
            Arrays.copyOf(free, free.length + 1),
            new WriteRequest.Commit(0, 0, 0, new byte[Message.MAX_REQUEST_BYTES], new long[0])
                .encode(),
            new Hello().encode(),
            application.attach(cluster.access()).encode())) {
      RpcConnection connection = cluster.link(node, Optional.of(application)).connection();
      assertThatThrownBy(() -> RpcConnection.await(connection.call(message)))
          .isInstanceOf(IOException.class);
      assertThat(connection.isOpen()).as("after %d bytes", message.length).isFalse();
    }
    assertThatThrownBy(() -> cluster.link(node, Optional.empty()).ask(new ServerRequest.End()))
        .hasMessageContaining("closed the connection");
    SHAPE.check(bystander, addresses);
  }

  @Test
  void aReaderThatReleasesNothingIsRefusedBeforeItFillsTheHeap() throws Exception {
    TestCluster.Node node = cluster.node().start();
    Application application = cluster.application("hoarder");
    RemoteStore client = cluster.pool(application, 1);
    List<String> addresses = SHAPE.write(client);
    ServerLink link = cluster.link(node, Optional.of(application));
    // A reader of this host is handed places in the pool, so no staging room holds it back.
    byte[] locate =
        new Request.Locate(
                link.storeId(),
                BootId.read(),
                GroupId.ofShuffle(0),
                0,
                1,
                0,
                true,
                new long[Request.Locate.MAX_OBJECTS],
                Merging.GATHER,
                Long.MAX_VALUE,
                0)
            .encode();

    assertThatThrownBy(
            () -> {
              for (int count = 0; count < 1000; count++) {
                RpcConnection.await(link.connection().call(locate));
              }
            })
        .hasMessageContainingAll("not released", "-Xmx");

    link.close();
    node.awaitMaps(SHAPE.maps());
    SHAPE.check(client, addresses);
  }

  @Test
  void runsThatLieOutsideTheirMapAreRefused() throws Exception {
    TestCluster.Node node = cluster.node().start();
    ServerLink link = cluster.link(node, Optional.of(cluster.application("liar")));
    Peer nobody = new Peer("tcp", node.host, node.port, 0);
    link.ask(
        new WriteRequest.Begin(
            1,
            new ObjectName(GroupId.ofShuffle(0).object(0), 1, new byte[0]),
            true,
            new SendSource(nobody, 0, 0, 1, 0, new UUID(0, 0))));
    byte[] run =
        new FieldEncoder()
            .putLong(0)
            .putLong(1L << 30)
            .putInt(2)
            .putInt(1)
            .putInt(0)
            .putInt(1)
            .toBytes();
    assertThatThrownBy(() -> link.ask(new WriteRequest.Commit(1, 0, 0, run, new long[0])))
        .hasMessageContaining("do not fit");

    link.ask(
        new WriteRequest.Begin(
            2,
            new ObjectName(GroupId.ofShuffle(0).object(0), 1, new byte[0]),
            true,
            new SendSource(nobody, 0, 0, 1, 0, new UUID(0, 0))));
    assertThatThrownBy(() -> link.ask(new WriteRequest.Commit(2, 0, 1, new byte[0], new long[0])))
        .hasMessageContaining("damaged on its way");
    assertThat(node.status().maps()).isZero();
  }

  @Test
  void aConnectionPastTheLimitIsRefusedUntilAnotherCloses() throws Exception {
    TestCluster.Node node = cluster.node();
    node.maxConnections = 1;
    ServerLink first = cluster.link(node.start(), Optional.empty());
    assertThatThrownBy(node::status)
        .hasMessageContainingAll("limit of 1 connections", "--max-connections");
    first.close();
    Await.until(
        "there is room",
        () ->
            connect(node)
                .call(new Hello().encode())
                .handle((reply, refusal) -> reply != null)
                .get());
  }
}
