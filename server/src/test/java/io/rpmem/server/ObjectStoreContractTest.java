package io.rpmem.server;

import static io.rpmem.client.store.TestStores.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.AccessNames;
import io.rpmem.client.cluster.Application;
import io.rpmem.client.read.Fetch;
import io.rpmem.client.read.FetchException;
import io.rpmem.client.read.Source;
import io.rpmem.client.read.StoreStats;
import io.rpmem.client.store.CachingStore;
import io.rpmem.client.store.FramedShuffle;
import io.rpmem.client.store.MeteredStore;
import io.rpmem.client.store.ObjectInput;
import io.rpmem.client.store.ObjectOutput;
import io.rpmem.client.store.ObjectStore;
import io.rpmem.client.store.PinnedObject;
import io.rpmem.client.store.StoreClient;
import io.rpmem.client.store.TestStores;
import io.rpmem.client.write.ObjectWriter;
import io.rpmem.format.GroupId;
import io.rpmem.format.Kind;
import io.rpmem.format.ObjectId;
import io.rpmem.testkit.Await;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What every form of {@link ObjectStore} promises. {@code rpmem.test.seed} chooses the ranges. */
@Timeout(180)
class ObjectStoreContractTest {
  private static final int PAYLOAD_BYTES = 32 << 10;
  private static final int FRAME_BYTES = PAYLOAD_BYTES + Integer.BYTES;
  private static final GroupId GROUP = GroupId.ofShuffle(7);
  private static final ObjectId ID = GROUP.object(0);

  enum Form {
    EMBEDDED,
    NODE,
    POOL
  }

  @RegisterExtension final TestStores stores = new TestStores();
  private final TestCluster cluster = new TestCluster(stores);
  private final Random random = new Random(Long.getLong("rpmem.test.seed", 1));

  /** One for each path that the form has. The first is the writer. */
  private final List<MeteredStore> readers = new ArrayList<>();

  private final List<Path> poolDirs = new ArrayList<>();
  private ObjectStore store;

  @ParameterizedTest
  @EnumSource
  void anyRangeHasTheBytesThatWereWritten(Form form) throws IOException {
    start(form);
    // The last has several runs, and does not fit the pool.
    int[] sizes = {0, 1, PAYLOAD_BYTES - 1, PAYLOAD_BYTES, PAYLOAD_BYTES + 1, MIB, 17 * MIB + 5};
    for (int size : sizes) {
      byte[] bytes = TestClients.bytes(random, size);
      String address = write(store, GROUP.object(size), bytes);
      for (ObjectStore reader : readers) {
        ObjectInput input = reader.open(GROUP.object(size), address);
        assertThat(input.length()).isEqualTo(size);
        check(input, bytes, 0, size);
        check(input, bytes, size, 0);
        for (int i = 0; i < 20; i++) {
          int position = random.nextInt(size + 1);
          int most = Math.min(size - position, 1 << random.nextInt(22));
          check(input, bytes, position, random.nextInt(most + 1));
        }
        for (long position : new long[] {size, size + 9L * MIB, Long.MAX_VALUE}) {
          assertThatThrownBy(() -> input.readFully(position, ByteBuffer.allocate(1)))
              .isInstanceOf(EOFException.class);
        }
        assertThatThrownBy(() -> input.readFully(-1, ByteBuffer.allocate(1)))
            .isInstanceOf(IllegalArgumentException.class);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aPinnedObjectIsNotEvictedUntilItIsReleased(Form form) throws Exception {
    start(form);
    byte[] bytes = TestClients.bytes(random, MIB);
    long group = 0;
    for (MeteredStore reader : readers) {
      ObjectId id = Kind.MEMORY_PARTITION.group(++group).object(0);
      PinnedObject pinned = ((CachingStore) reader).pin(id, write(store, id, bytes));
      for (int other = 0; other < 40; other++) {
        write(store, Kind.MAP_OUTPUT.group(group).object(other), bytes);
      }
      check(reader.open(id, pinned.address()), bytes, 0, bytes.length);

      pinned.release().run();
      GroupId more = Kind.MAP_OUTPUT.group(group);
      Await.passing(
          () -> {
            write(store, more.object(random.nextLong()), bytes);
            assertThat(numbers(store, id.groupId())).isEmpty();
          });
      assertThatThrownBy(() -> ((CachingStore) reader).pin(id, pinned.address()))
          .hasMessageContaining("hold");
      store.deleteGroup(more);
      Await.passing(() -> assertThat(numbers(store, more)).isEmpty());
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRangeMovesOnlyItsFrames(Form form) throws IOException {
    start(form);
    byte[] bytes = TestClients.bytes(random, 3 * MIB);
    String address = write(store, ID, bytes);
    for (MeteredStore reader : readers) {
      ObjectInput input = reader.open(ID, address);
      assertThat(input.length()).isEqualTo(bytes.length);
      assertThat(movedBytes(reader)).isZero();
      check(input, bytes, MIB - 1, 2);
      assertThat(movedBytes(reader)).isEqualTo(2 * FRAME_BYTES);
      check(input, bytes, MIB, 40 * PAYLOAD_BYTES);
      assertThat(movedBytes(reader)).isEqualTo(42 * FRAME_BYTES);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aGroupHasWhatWasCommittedAndNotDeleted(Form form) throws Exception {
    start(form);
    FramedShuffle shuffle = new FramedShuffle(1, 4, 2, 5, 3000);
    GroupId maps = GroupId.ofShuffle(shuffle.id());
    shuffle.write(store);
    byte[] bytes = TestClients.bytes(random, 200_000);
    String address = write(store, ID, bytes);
    ObjectOutput abandoned = store.create(GROUP.object(1));
    abandoned.write(bytes);
    assertThat(numbers(store, GROUP)).containsExactly(0L);
    abandoned.close();
    assertThatThrownBy(() -> abandoned.write(1)).isInstanceOf(IOException.class);
    assertThatThrownBy(abandoned::commit).isInstanceOf(IOException.class);
    assertMissing(store.open(GROUP.object(1), address));
    for (ObjectStore reader : readers) {
      shuffle.read(reader, store.list(maps), 1, 4);
    }

    store.delete(maps.object(2));
    Await.until("one has gone", () -> numbers(store, maps).equals(List.of(0L, 1L, 3L)));
    store.deleteGroup(maps);
    Await.until("its group has gone", () -> store.list(maps).isEmpty());
    check(store.open(ID, address), bytes, 0, bytes.length);
    store.delete(ID);
    Await.until("the other has gone", () -> store.list(GROUP).isEmpty());
    readers.forEach(reader -> assertMissing(reader.open(ID, address)));
  }

  @ParameterizedTest
  @EnumSource
  void cachedObjectsGiveWayAndAreThenMissing(Form form) throws IOException {
    start(form);
    byte[] bytes = TestClients.bytes(random, MIB);
    ObjectInput first =
        store.open(Kind.CACHED.object(0), write(store, Kind.CACHED.object(0), bytes));
    for (int number = 1; number < 60; number++) {
      ObjectId id = Kind.CACHED.object(number);
      check(store.open(id, write(store, id, bytes)), bytes, 0, bytes.length);
    }
    assertMissing(first);

    check(store.open(ID, write(store, ID, bytes)), bytes, 0, bytes.length);
    assertThat(readers.get(0).stats().overflowWrittenBytes()).isZero();
  }

  /** Together they would hold every slot of the send buffer. */
  @ParameterizedTest
  @EnumSource
  void idleOutputsHoldUpNoWriter(Form form) throws IOException {
    start(form);
    byte[] bytes = TestClients.bytes(random, 4 * PAYLOAD_BYTES + 1);
    List<ObjectOutput> idle = new ArrayList<>();
    for (int number = 0; number < 40; number++) {
      idle.add(stores.closeLater(store.create(GROUP.object(number))));
      idle.get(number).write(bytes);
    }
    for (int number = 0; number < idle.size(); number++) {
      check(store.open(GROUP.object(number), idle.get(number).commit()), bytes, 0, bytes.length);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFlippedBitCostsOnlyItsFrameOfItsCopy(Form form) throws IOException {
    start(form);
    byte[] bytes = TestClients.bytes(random, 10 * PAYLOAD_BYTES);
    String address = write(store, ID, bytes);
    // Each copy is damaged in a frame of its own, so a reader meets one whichever it prefers.
    int frame = 3;
    for (Path poolDir : poolDirs) {
      int at = frame * PAYLOAD_BYTES + random.nextInt(PAYLOAD_BYTES - 16);
      frame += new FileSnapshot(poolDir, ".pool").damage(Arrays.copyOfRange(bytes, at, at + 16));
    }
    assertThat(frame - 3).as("copies").isEqualTo(form == Form.POOL ? 2 : 1);
    for (ObjectStore reader : readers) {
      ObjectInput input = reader.open(ID, address);
      check(input, bytes, 0, 3 * PAYLOAD_BYTES);
      check(input, bytes, 5 * PAYLOAD_BYTES, 5 * PAYLOAD_BYTES);
      if (form == Form.POOL) {
        check(input, bytes, 1, bytes.length - 2);
      } else {
        assertDamaged(input, 3 * PAYLOAD_BYTES);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSoundFrameOfAnotherObjectOrPlaceIsDamage(Form form) throws Exception {
    start(form);
    byte[] bytes = TestClients.bytes(random, 2 * PAYLOAD_BYTES);
    byte[] frame = new byte[FRAME_BYTES];
    try (Fetch fetch =
        store.fetch(Fetch.Query.range(ID, write(store, ID, bytes), 0, FRAME_BYTES))) {
      assertThat(fetch.next()).isTrue();
      fetch.readFully(frame, 0, frame.length);
    }
    store.delete(ID);
    Await.until("it has gone", () -> store.list(GROUP).isEmpty());

    ObjectInput same = store.open(ID, writeTwice(ID, frame));
    check(same, bytes, 0, PAYLOAD_BYTES);
    assertDamaged(same, PAYLOAD_BYTES);
    assertDamaged(store.open(GROUP.object(1), writeTwice(GROUP.object(1), frame)), 0);
  }

  @Test
  void aPoolGoesOnWithoutADeadReplica() throws IOException {
    start(Form.POOL);
    byte[] bytes = TestClients.bytes(random, 100_000);
    List<ObjectInput> inputs = new ArrayList<>();
    for (int number = 0; number < 12; number++) {
      inputs.add(store.open(GROUP.object(number), write(store, GROUP.object(number), bytes)));
    }
    cluster.nodes.get(0).stop();
    for (ObjectInput input : inputs) {
      check(input, bytes, 40_000, 50_000);
    }
    assertThat(numbers(store, GROUP)).hasSize(inputs.size());

    cluster.nodes.get(1).stop();
    assertThatThrownBy(() -> store.list(GROUP))
        .hasMessageContaining(cluster.nodes.get(1).address().toString());
  }

  @Test
  void oneClientCarriesTenantsThatShareNothingElse() throws IOException {
    cluster.start(2, node -> {});
    Set<Thread> before = transferThreads();
    StoreClient client = cluster.client(false);
    ObjectStore first = pool(client, cluster.application("first"), cluster.access());
    Set<Thread> ofOne = transferThreads();
    ObjectStore second = pool(client, cluster.application("second"), cluster.access());
    assertThat(ofOne).hasSizeGreaterThan(before.size()).containsAll(transferThreads());
    ObjectStore embedded = embed(client);
    byte[] bytes = TestClients.bytes(random, 100_000);
    byte[] others = TestClients.bytes(random, 100_000);

    String address = write(first, ID, bytes);
    assertThat(second.list(GROUP)).isEmpty();
    assertMissing(second.open(ID, address));
    ObjectInput ofSecond = second.open(ID, write(second, ID, others));
    ObjectInput ofEmbedded = embedded.open(ID, write(embedded, ID, others));
    check(first.open(ID, address), bytes, 0, bytes.length);

    first.deleteGroup(GROUP);
    first.close();
    client.close();
    assertThatThrownBy(() -> first.create(ID)).hasMessageContaining("closed");
    assertThatThrownBy(first.open(ID, address)::length).hasMessageContaining("closed");
    assertThatThrownBy(() -> embed(client)).hasMessageContaining("closed");
    check(ofSecond, others, 0, others.length);
    check(ofEmbedded, others, 0, others.length);
    check(second.open(GROUP.object(1), write(second, GROUP.object(1), bytes)), bytes, 1, 70_000);
  }

  @Test
  void errorsNameTheSettingsOfTheirUser() throws IOException {
    cluster.start(1, node -> {});
    StoreClient client = cluster.client(false);
    Application tenant = cluster.application("flags");
    String address = write(pool(client, tenant, cluster.access()), ID, new byte[1]);
    cluster.nodes.get(0).stop();
    Access access = new Access(Optional.empty(), Duration.ofMillis(200), AccessNames.FLAGS);
    ObjectStore flagged = pool(client, tenant, access);

    assertThatThrownBy(() -> write(flagged, ID, new byte[1]))
        .hasMessageContaining("--timeout")
        .hasMessageNotContaining("spark");
    assertThatThrownBy(flagged.open(ID, address)::length)
        .hasMessageContaining("--timeout")
        .hasMessageNotContaining("spark");
  }

  private void start(Form form) throws IOException {
    if (form == Form.EMBEDDED) {
      for (boolean mapping : new boolean[] {true, true, false}) {
        readers.add(embed(cluster.client(mapping)));
      }
    } else {
      cluster.start(form == Form.POOL ? 3 : 1, node -> node.poolBytes = 16 * MIB);
      cluster.nodes.forEach(node -> poolDirs.addAll(node.poolDirs));
      Application tenant = cluster.application("contract");
      readers.addAll(
          form == Form.POOL
              ? List.of(cluster.pool(tenant, 2))
              : List.of(cluster.local(tenant, true), cluster.local(tenant, false)));
    }
    store = readers.get(0);
  }

  private MeteredStore embed(StoreClient client) throws IOException {
    Path poolDir = stores.directoryIn(TestStores.SHARED_MEMORY);
    poolDirs.add(poolDir);
    return cluster.embed(client, poolDir, stores.diskDirectory());
  }

  private ObjectStore pool(StoreClient client, Application tenant, Access access)
      throws IOException {
    return stores.closeLater(client.pool(tenant, 2, access, () -> {}));
  }

  /** In pieces of any size, by all the ways that there are. */
  private String write(ObjectStore writer, ObjectId id, byte[] bytes) throws IOException {
    try (ObjectOutput output = writer.create(id)) {
      for (int at = 0, length; at < bytes.length; at += length) {
        length = Math.min(bytes.length - at, 1 + random.nextInt(1 << random.nextInt(21)));
        if (length == 1) {
          output.write(bytes[at]);
        } else if (random.nextBoolean()) {
          output.write(bytes, at, length);
        } else {
          output.write(bytes, at, length);
          output.awaitArrival();
        }
      }
      return output.commit();
    }
  }

  private String writeTwice(ObjectId id, byte[] frame) throws IOException {
    try (ObjectWriter writer = store.create(id, 1)) {
      writer.beginRun(2L * frame.length);
      writer.write(frame, 0, frame.length);
      writer.write(frame, 0, frame.length);
      writer.endSegment(0);
      writer.endRun();
      return writer.commit();
    }
  }

  /** Reads into the middle of a buffer, on the heap or not, whose ends must stay as they are. */
  private void check(ObjectInput input, byte[] bytes, int position, int length) throws IOException {
    ByteBuffer whole =
        random.nextBoolean()
            ? ByteBuffer.allocate(length + 4)
            : ByteBuffer.allocateDirect(length + 4);
    ByteBuffer target = whole.slice(1, length + 2).position(1).limit(length + 1);
    input.readFully(position, target);
    assertThat(target.hasRemaining()).isFalse();
    assertThat(whole.slice(2, length).mismatch(ByteBuffer.wrap(bytes, position, length)))
        .as("the first wrong byte of %d at %d of %d", length, position, bytes.length)
        .isEqualTo(-1);
    assertThat(whole.getShort(0) | whole.getShort(length + 2)).isZero();
  }

  private static void assertMissing(ObjectInput input) {
    assertThatThrownBy(input::length)
        .isInstanceOfSatisfying(FetchException.class, e -> assertThat(e.isAnswer()).isTrue())
        .hasMessageContaining("does not hold it");
  }

  private static void assertDamaged(ObjectInput input, long position) {
    assertThatThrownBy(() -> input.readFully(position, ByteBuffer.allocate(1)))
        .isInstanceOf(FetchException.class)
        .hasMessageContaining("damaged");
  }

  private static List<Long> numbers(ObjectStore store, GroupId group) throws IOException {
    return store.list(group).stream()
        .map(Source::numbers)
        .flatMapToLong(Arrays::stream)
        .sorted()
        .boxed()
        .toList();
  }

  private static long movedBytes(MeteredStore reader) {
    StoreStats stats = reader.stats();
    return stats.inPlaceBytes() + stats.mappedBytes() + stats.fabricBytes();
  }

  /** Each ring has one. */
  private static Set<Thread> transferThreads() {
    Set<Thread> threads = new HashSet<>(Thread.getAllStackTraces().keySet());
    threads.removeIf(thread -> !thread.getName().equals("rpmem-transfer"));
    return threads;
  }
}
