package io.rpmem.server;

import static io.rpmem.client.store.TestStores.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.rpmem.client.cluster.ServerLink;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.client.store.Shape;
import io.rpmem.client.store.TestStores;
import io.rpmem.client.write.SendBuffer;
import io.rpmem.client.write.Upload;
import io.rpmem.format.GroupId;
import io.rpmem.server.TestCluster.Node;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.protocol.SendRange;
import io.rpmem.store.protocol.SendSource;
import io.rpmem.store.protocol.ServerReply.Verdict;
import io.rpmem.store.protocol.WriteRequest;
import io.rpmem.testkit.Await;
import io.rpmem.testkit.TaskSlots;
import io.rpmem.transport.Peer;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How a server takes the bytes of writes. */
class PullTest {
  private static final ObjectName NAME =
      new ObjectName(GroupId.ofShuffle(0).object(0), 1, new byte[0]);

  @RegisterExtension final TestStores stores = new TestStores();
  private final TestCluster cluster = new TestCluster(stores);

  @Test
  void aLargeWriteTakesOneRequestForEachFourMegabytes() throws IOException {
    Node node = cluster.start(1, each -> each.poolBytes = 64 * MIB).nodes.get(0);
    ServerLink link = cluster.link(node, Optional.of(cluster.application("large")));
    try (SendBuffer buffer =
            new SendBuffer(TestCluster.fabric(), 32 * MIB, false, cluster.access());
        Upload upload = new Upload(buffer, NAME)) {
      assertThat(upload.begin(link, false)).isEqualTo(Verdict.PULLS);
      long before = node.status().requests();
      upload.write(new byte[32 * MIB], 0, 32 * MIB);
      upload.awaitArrival();
      assertThat(node.status().requests() - before).isEqualTo(8);
    }
  }

  /** The pool fills with appends under way, and gets room again while objects are on the disk. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void writersThatOutnumberTheSlotsAndOverflowGetTheirBytesBack(int applications) throws Exception {
    Node node = cluster.start(1, each -> {}).nodes.get(0);
    List<RemoteStore> clients = new ArrayList<>();
    while (clients.size() < applications) {
      clients.add(cluster.pool(cluster.application("writer " + clients.size()), 1));
    }
    new TaskSlots(16)
        .run(
            24,
            number -> {
              RemoteStore client = clients.get(number % applications);
              Shape shape = new Shape(number, 1, 1, 12, MIB, 0);
              shape.check(client, shape.write(client));
              client.deleteGroup(GroupId.ofShuffle(number));
            });
    Await.until(
        "nothing is left",
        () -> node.status().poolUsedBytes() + node.status().overflowUsedBytes() == 0);
  }

  @Test
  void spaceThatAReadMayStillFillIsNotReusedAfterAnAbort() throws Exception {
    assumeFalse(TestCluster.fabric().pinsMemory(), "a card's reads go through the ring");
    Node node = cluster.start(1, each -> each.timeout = Duration.ofMinutes(1)).nodes.get(0);
    ServerLink link = cluster.link(node, Optional.of(cluster.application("frozen")));
    try (ServerSocket frozen = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Peer peer = new Peer("tcp", "127.0.0.1", frozen.getLocalPort(), 0);
      var source = new SendSource(peer, 0, 0, MIB, 0, new UUID(0, 0));
      link.ask(new WriteRequest.Begin(1, NAME, false, source));
      var append = link.call(new WriteRequest.Append(1, List.of(new SendRange(0, MIB))));
      Socket pulling = frozen.accept();
      link.ask(new WriteRequest.Abort(1));
      assertThat(node.status().poolUsedBytes()).isEqualTo(MIB);
      pulling.close();
      assertThatThrownBy(() -> RpcConnection.await(append)).isInstanceOf(IOException.class);
    }
    Await.until("the space is free", () -> node.status().poolUsedBytes() == 0);
  }
}
