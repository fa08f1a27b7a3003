package io.rpmem.server;

import static io.rpmem.client.store.TestStores.MIB;
import static io.rpmem.store.protocol.Limits.UNLIMITED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.Address;
import io.rpmem.client.RpmemClient;
import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.ServerAdmin;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.client.store.Shape;
import io.rpmem.client.store.TestStores;
import io.rpmem.format.GroupId;
import io.rpmem.server.session.WriteAdmission;
import io.rpmem.store.lifetime.IoWork;
import io.rpmem.store.protocol.Limits;
import io.rpmem.store.protocol.Merging;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.protocol.Reply;
import io.rpmem.store.protocol.Request;
import io.rpmem.store.protocol.SendSource;
import io.rpmem.store.protocol.ServerReply;
import io.rpmem.store.protocol.ServerReply.Load;
import io.rpmem.store.protocol.ServerRequest;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.store.protocol.ServerStatus.Use;
import io.rpmem.store.protocol.WriteRequest;
import io.rpmem.testkit.Await;
import io.rpmem.transport.Peer;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Applications with quotas and weights on one server. */
class SharingTest {
  private static final Shape SMALL = new Shape(0, 2, 1, 4, 100_000, 0);

  /** Some 12 MiB. */
  private static final Shape LARGE = new Shape(0, 6, 2, 4, 262_144, 0);

  @RegisterExtension final TestStores stores = new TestStores();
  private final TestCluster cluster = new TestCluster(stores);

  private static Function<String, Limits> only(String limited, long quota, long overflowQuota) {
    return name -> name.equals(limited) ? new Limits(quota, overflowQuota, 1) : Limits.NONE;
  }

  private TestCluster.Node start(Function<String, Limits> limits) throws IOException {
    TestCluster.Node node = cluster.node();
    node.limits = limits;
    return node.start();
  }

  private static Use share(TestCluster.Node node, String name) {
    return node.server.status().applications().stream()
        .filter(share -> share.name().equals(name))
        .findAny()
        .orElseThrow();
  }

  private Load loadAsSeenBy(TestCluster.Node node, Application application) throws IOException {
    return cluster.link(node, Optional.of(application)).load();
  }

  @Test
  void beyondItsQuotaAnApplicationOverflowsAndTheOthersSeeNothing() throws Exception {
    TestCluster.Node node = start(only("hog", 20 * MIB, UNLIMITED));
    Application hog = cluster.application("hog");
    Application modest = cluster.application("modest");
    RemoteStore hogs = cluster.pool(hog, 1);
    RemoteStore modests = cluster.pool(modest, 1);
    Shape huge = new Shape(0, 20, 2, 4, 262_144, 0);
    List<String> hogsMaps = huge.write(hogs);
    List<String> modestsMaps = SMALL.write(modests);

    for (int run = 0; run < 2; run++) {
      assertThat(share(node, "hog").poolBytes()).isBetween(19L * MIB, 20L * MIB);
      assertThat(share(node, "hog").overflowBytes()).isGreaterThan(15 * MIB);
      assertThat(share(node, "modest").overflowBytes()).isZero();
      Load theirs = loadAsSeenBy(node, modest);
      assertThat(theirs.overflowUsedBytes() + theirs.overflowWrittenBytes()).isZero();
      assertThat(theirs.poolUsedBytes()).isLessThan(theirs.poolBytes() / 4);
      Load own = loadAsSeenBy(node, hog);
      assertThat(own.poolBytes()).isEqualTo(20L * MIB);
      assertThat(own.overflowUsedBytes()).isPositive();
      huge.check(hogs, hogsMaps);
      SMALL.check(modests, modestsMaps);
      node.restart();
    }
  }

  @Test
  void beyondBothQuotasAWriteFailsByNameUntilTheyAreRaised() throws Exception {
    TestCluster.Node node = start(only("hog", 4 * MIB, 3 * MIB));
    RemoteStore hog = cluster.pool(cluster.application("hog"), 1);

    assertThatThrownBy(() -> LARGE.write(hog))
        .hasMessageContainingAll("quota of 4 MiB", "overflow-quota of 3 MiB", "--conf");
    assertThat(share(node, "hog").overflowBytes()).isLessThanOrEqualTo(3 * MIB);
    RemoteStore other = cluster.pool(cluster.application("other"), 1);
    LARGE.check(other, LARGE.write(other));

    node.server.setLimits(only("hog", 4 * MIB, 64 * MIB));
    LARGE.withId(1).check(hog, LARGE.withId(1).write(hog));
  }

  @Test
  void aMapGoesToAServerWhereItsApplicationHasRoom() throws Exception {
    TestCluster.Node closed = start(only("app", 0, 0));
    TestCluster.Node open = start(only("app", 0, UNLIMITED));
    RemoteStore client = cluster.pool(cluster.application("app"), 1);

    LARGE.check(client, LARGE.write(client));
    assertThat(closed.status().maps()).isZero();
    assertThat(open.status().poolUsedBytes()).isZero();

    open.server.setLimits(only("app", 0, 0));
    assertThatThrownBy(() -> SMALL.withId(1).write(client))
        .hasMessageContaining("overflow-quota of 0 MiB")
        .hasMessageNotContaining("Start `rpmem server`");
  }

  @Test
  void manyWritersAtOnceHoldNoMoreSlabsThanTheQuotaNeeds() throws Exception {
    TestCluster.Node node = start(only("hog", 4 * MIB, UNLIMITED));
    RemoteStore hog = cluster.pool(cluster.application("hog"), 1);
    inParallel(16, task -> SMALL.withId(task).write(hog));

    RemoteStore other = cluster.pool(cluster.application("other"), 1);
    new Shape(0, 16, 1, 4, 262_144, 0).write(other);
    assertThat(share(node, "hog").poolBytes()).isLessThanOrEqualTo(4 * MIB);
    assertThat(share(node, "other").overflowBytes()).isZero();
  }

  @Test
  void copiesFromOtherServersCountAgainstTheQuota() throws Exception {
    TestCluster.Node leaving = start(name -> Limits.NONE);
    TestCluster.Node staying = start(only("app", 2 * MIB, UNLIMITED));
    RemoteStore client = cluster.pool(cluster.application("app"), 1);
    List<String> addresses = LARGE.write(client);

    leaving.drain(true);
    staying.awaitMaps(LARGE.maps());
    assertThat(share(staying, "app").poolBytes()).isLessThanOrEqualTo(2 * MIB);
    leaving.stop();
    LARGE.check(client, addresses);
  }

  @Test
  void aNamespaceAtItsQuotaCanStillWriteItsAllocationsAndDelete() throws Exception {
    TestCluster.Node node = start(only("test", 4 * MIB, 0));
    RpmemClient client = new TestClients(stores, cluster).openHasty(1);
    Address address = client.alloc(3 * MIB);
    client.put("key", new byte[100_000]);
    assertThatThrownBy(() -> client.alloc(2 * MIB)).hasMessageContaining("quota of 4 MiB");

    node.server.setLimits(only("test", MIB, 0));
    assertThatThrownBy(() -> client.put("more", new byte[1]))
        .hasMessageContaining("quota of 1 MiB");
    byte[] bytes = TestClients.bytes(new Random(1), 2 * MIB);
    client.write(address, 0, bytes);
    assertThat(client.read(address, 0, bytes.length)).isEqualTo(bytes);
    client.delete("key");
    client.free(address);
    client.put("more", new byte[1]);
  }

  @Test
  void pacedApplicationsGetTheirBytesAndAreNotTakenForDead() throws Exception {
    TestCluster.Node node = cluster.node();
    node.poolBytes = 128 * MIB;
    node.limits = name -> new Limits(UNLIMITED, UNLIMITED, name.equals("heavy") ? 1000 : 1);
    node.start();
    RemoteStore light = cluster.pool(cluster.application("light"), 1);
    // This puts it at the front, where it is paced.
    SMALL.withId(8).write(light);
    List<RemoteStore> clients = List.of(light, cluster.pool(cluster.application("heavy"), 1));
    inParallel(
        8,
        task -> {
          RemoteStore client = clients.get(task % 2);
          LARGE.withId(task).check(client, LARGE.withId(task).write(client));
        });

    ServerStatus status;
    try (ServerAdmin admin = new ServerAdmin(cluster.access())) {
      status = admin.status(node.address());
    }
    assertThat(status.applications())
        .extracting(share -> share.limits().weight())
        .containsExactly(1000, 1);
    assertThat(status.traffic().writeWaitNanos()).isPositive();
    assertThat(status.traffic().writtenBytes())
        .isGreaterThanOrEqualTo(status.poolUsedBytes() * 99 / 100);
    for (Use share : status.applications()) {
      assertThat(share.traffic().readBytes()).isGreaterThan(share.poolBytes() * 9 / 10);
    }
    clients.forEach(client -> assertThat(client.stats().failovers()).isZero());
  }

  @Test
  void anApplicationAtTheFrontIsRefusedPagesToReadAhead() throws Exception {
    TestCluster.Node node = start(name -> Limits.NONE);
    Application application = cluster.application("first");
    RemoteStore client = cluster.pool(application, 1);
    List<String> addresses = LARGE.write(client);
    ServerLink link = cluster.link(node, Optional.of(application));
    assertThat(readAhead(link)).isGreaterThan(8 * MIB);

    ServerLink other = cluster.link(node, Optional.of(cluster.application("second")));
    assertThat(readAhead(link)).isEqualTo(MIB);

    Await.until(
        "it is refused",
        () -> {
          var unused = other.connection().call(locate(other)).get();
          return readAhead(link) == 0;
        });
    LARGE.check(client, addresses);
  }

  private static byte[] locate(ServerLink link) {
    return new Request.Locate(
            link.storeId(),
            Request.Locate.NO_MAPPING,
            GroupId.ofShuffle(0),
            0,
            4,
            0,
            false,
            LARGE.numbers(),
            Merging.GATHER,
            Long.MAX_VALUE,
            0)
        .encode();
  }

  private static long readAhead(ServerLink link) throws IOException {
    return ((Reply.Page)
            Message.decode(RpcConnection.await(link.connection().call(locate(link))), Reply.class))
        .bytes();
  }

  @Test
  void aWriteBeyondTheOpenOnesWaitsForOneToEndAndNotForEver() throws Exception {
    TestCluster.Node node = start(name -> Limits.NONE);
    ServerLink patient = cluster.link(node, Optional.of(cluster.application("patient")));
    CompletableFuture<byte[]> waiting = oneTooMany(patient);
    patient.ask(new ServerRequest.Ping());
    assertThat(waiting).isNotDone();
    patient.ask(new WriteRequest.Abort(0));
    assertThat(Message.decode(RpcConnection.await(waiting), ServerReply.Verdict.class).isAccepted())
        .isTrue();

    ServerLink hasty = cluster.link(node, Optional.empty());
    hasty.ask(new ServerRequest.Attach(UUID.randomUUID(), "hasty", "", 1000, 100, true));
    assertThatThrownBy(() -> RpcConnection.await(oneTooMany(hasty)))
        .hasMessageContainingAll("1024 writes open", "fewer cores");
  }

  private static CompletableFuture<byte[]> oneTooMany(ServerLink link) {
    SendSource unread =
        new SendSource(
            new Peer("tcp", "127.0.0.1", link.address().port(), 0), 0, 0, 1, 0, new UUID(0, 0));
    List<CompletableFuture<byte[]>> begun = new ArrayList<>();
    for (int id = 0; id <= WriteAdmission.MAX_WRITES_PER_CONNECTION; id++) {
      begun.add(
          link.call(
              new WriteRequest.Begin(
                  id,
                  new ObjectName(GroupId.ofShuffle(0).object(id), 1, new byte[0]),
                  true,
                  unread)));
    }
    begun.subList(0, WriteAdmission.MAX_WRITES_PER_CONNECTION).forEach(CompletableFuture::join);
    return begun.get(WriteAdmission.MAX_WRITES_PER_CONNECTION);
  }

  private interface Task {
    void run(int number) throws IOException;
  }

  private static void inParallel(int count, Task task) {
    IntStream.range(0, count)
        .mapToObj(
            number ->
                CompletableFuture.supplyAsync(
                    () ->
                        IoWork.inFuture(
                            () -> {
                              task.run(number);
                              return number;
                            }),
                    work -> new Thread(work).start()))
        .toList()
        .forEach(CompletableFuture::join);
  }
}
