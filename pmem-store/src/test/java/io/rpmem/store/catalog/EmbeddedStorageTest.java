package io.rpmem.store.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.format.GroupId;
import io.rpmem.format.index.RunIndex.Run;
import io.rpmem.format.index.RunTable;
import io.rpmem.jni.NativeLibrary;
import io.rpmem.store.object.StoredObject;
import io.rpmem.store.pool.EmbeddedPool;
import io.rpmem.store.pool.PoolConfig;
import io.rpmem.store.pool.PoolSettings;
import io.rpmem.testkit.InSharedMemory;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.PortRange;
import io.rpmem.transport.RegionServer;
import io.rpmem.transport.TransportConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The engine as an executor runs it, with no journal. */
@Timeout(120)
class EmbeddedStorageTest {
  private static final int MIB = 1 << 20;
  private static final GroupId GROUP = GroupId.ofShuffle(0);
  private static final RunTable NO_RUNS = new RunTable(new Run[0]);

  @TempDir(factory = InSharedMemory.class)
  Path memory;

  @TempDir Path disk;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private RegionServer regions;
  private EmbeddedPool pool;
  private TenantStore store;

  @AfterEach
  void close() {
    threads.shutdownNow();
    pool.stop();
    regions.close();
    pool.close();
  }

  @Test
  void aLooseEstimateCostsNoSpace() throws IOException {
    open(32 * MIB, disk);
    SlabWriter writer = store.create(GROUP.object(0));
    writer.expect(1L << 31);
    writer.write(new byte[600_000], 0, 600_000);
    assertThat(store.allocator().usedBytes())
        .as("while it is written")
        .isLessThanOrEqualTo(4 * MIB);
    commit(writer);

    assertThat(store.allocator().usedBytes()).isEqualTo(600_000);
  }

  @Test
  void theSmallestPoolHoldsWhatLibpmemobjLeavesOfIt() throws Exception {
    open(8 * MIB, disk);
    List<Callable<Void>> writers = new ArrayList<>();
    for (int i = 0; i < 7; i++) {
      int number = i;
      writers.add(
          () -> {
            put(number, content(number, MIB / 2));
            return null;
          });
    }
    runAll(writers);

    assertThat(store.storage().overflowWrittenBytes()).isZero();
  }

  @Test
  void theFirstCommitWinsAndNoneOutlivesItsGroup() throws IOException {
    open(8 * MIB, disk);
    SlabWriter second = store.create(GROUP.object(0));
    SlabWriter straggler = store.create(GROUP.object(1));
    put(0, content(0, 1000));

    second.write(new byte[7], 0, 7);
    commit(second);
    assertThat(store.allocator().usedBytes()).isEqualTo(1000);
    assertHolds(0, content(0, 1000));

    straggler.write(new byte[7], 0, 7);
    store.deleteGroup(GROUP, Long.MAX_VALUE);
    store.deleteGroup(GROUP, Long.MAX_VALUE);
    store.delete(GroupId.ofShuffle(5).object(5));
    commit(straggler);
    assertThat(store.pin(GROUP.object(1))).isNull();
    assertThat(store.allocator().usedBytes()).isZero();
  }

  @Test
  void overflowPassesOverADirectoryThatFailsAndHasNoName() throws IOException {
    open(8 * MIB, disk.resolve("vanished"), disk);
    put(0, content(0, 9 * MIB));

    assertThat(store.quota().overflowBytes()).isGreaterThan(4 * MIB);
    assertThat(disk).isEmptyDirectory();
    assertHolds(0, content(0, 9 * MIB));
  }

  @Test
  void overflowWithNoDiskNamesTheSettingsAndLeavesNothing() throws IOException {
    open(8 * MIB, disk.resolve("vanished"));

    assertThatThrownBy(() -> put(0, new byte[9 * MIB]))
        .hasMessageContainingAll("spark.local.dir", "spark.shuffle.rpmem.pool.size");
    assertThat(store.allocator().usedBytes() + store.quota().overflowBytes()).isZero();
  }

  @Test
  void anObjectReturnsToThePoolWhenThatHasRoomAgain() throws IOException {
    open(8 * MIB, disk);
    put(0, new byte[5 * MIB]);
    byte[] bytes = content(1, 3 * MIB);
    SlabWriter writer = store.create(GROUP.object(1));
    writer.write(bytes, 0, MIB);
    store.delete(GROUP.object(0));
    writer.write(bytes, MIB, 2 * MIB);
    commit(writer);

    assertThat(store.quota().overflowBytes()).isEqualTo(MIB);
    assertHolds(1, bytes);
  }

  @Test
  void writersThatShareAFullPoolKeepTheirBytesAndGiveAllBack() throws Exception {
    open(16 * MIB, disk);
    List<Callable<Void>> writers = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      int seed = i;
      writers.add(
          () -> {
            churn(new Random(seed), 1000 * seed);
            return null;
          });
    }
    runAll(writers);
    store.deleteGroup(GROUP, Long.MAX_VALUE);

    assertThat(store.storage().overflowWrittenBytes()).isPositive();
    assertThat(store.allocator().usedBytes() + store.quota().overflowBytes()).isZero();
  }

  @Test
  void aWriterFailsOnceThePoolHasStopped() throws IOException {
    open(8 * MIB, disk);
    SlabWriter writer = store.create(GROUP.object(0));
    writer.write(new byte[1], 0, 1);
    pool.stop();

    assertThatThrownBy(() -> writer.write(new byte[1], 0, 1)).hasMessageContaining("closed");
    assertThatThrownBy(() -> commit(writer)).hasMessageContaining("closed");
    assertThatThrownBy(() -> store.create(GROUP.object(1))).hasMessageContaining("closed");
  }

  /** Writes in pieces of any size and with any estimate, and keeps the last few objects. */
  private void churn(Random random, int firstNumber) throws IOException {
    List<Integer> sizes = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      byte[] bytes = content(firstNumber + i, random.nextInt(1 << (12 + random.nextInt(11))));
      sizes.add(bytes.length);
      SlabWriter writer = store.create(GROUP.object(firstNumber + i));
      for (int done = 0; done < bytes.length; ) {
        if (random.nextInt(4) == 0) {
          writer.pause();
          writer.expect(random.nextInt(2 * bytes.length));
        }
        int part = 1 + random.nextInt(bytes.length - done);
        writer.write(bytes, done, part);
        done += part;
        assertThat(writer.position()).isEqualTo(done);
      }
      commit(writer);
      int old = i - 15;
      if (old >= 0) {
        assertHolds(firstNumber + old, content(firstNumber + old, sizes.get(old)));
        store.delete(GROUP.object(firstNumber + old));
      }
    }
  }

  private void open(long poolBytes, Path... overflowDirs) throws IOException {
    NativeLibrary.load();
    Duration timeout = Duration.ofMinutes(1);
    var transport = new TransportConfig("tcp", "127.0.0.1", List.of("lo"), PortRange.ANY, timeout);
    regions = RegionServer.open(Fabric.select(transport));
    var config =
        new PoolConfig(
            List.of(memory.toString()),
            poolBytes,
            0,
            0,
            1,
            List.of(),
            -1,
            timeout,
            "test",
            1,
            PoolSettings.SPARK);
    pool = EmbeddedPool.open(config, regions, /* pinsMemory= */ false);
    store = Storage.embedded(pool, List.of(overflowDirs));
  }

  private void runAll(List<Callable<Void>> tasks) throws Exception {
    for (Future<Void> task : threads.invokeAll(tasks)) {
      task.get();
    }
  }

  private void put(long number, byte[] bytes) throws IOException {
    SlabWriter writer = store.create(GROUP.object(number));
    try {
      writer.expect(bytes.length);
      writer.write(bytes, 0, bytes.length);
      writer.commit(NO_RUNS);
    } finally {
      writer.close();
    }
  }

  private static void commit(SlabWriter writer) throws IOException {
    try {
      writer.commit(NO_RUNS);
    } finally {
      writer.close();
    }
  }

  private void assertHolds(long number, byte[] expected) throws IOException {
    StoredObject object = store.pin(GROUP.object(number));
    byte[] found = new byte[(int) object.bytes()];
    object.read(0, found, 0, found.length);
    object.unpin();
    assertThat(Arrays.mismatch(found, expected)).isEqualTo(-1);
  }

  private static byte[] content(long seed, int bytes) {
    byte[] content = new byte[bytes];
    new Random(seed).nextBytes(content);
    return content;
  }
}
