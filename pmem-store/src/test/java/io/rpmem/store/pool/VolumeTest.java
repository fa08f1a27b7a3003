package io.rpmem.store.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import io.rpmem.jni.ObjectPool;
import io.rpmem.store.media.Device;
import io.rpmem.store.media.Medium;
import io.rpmem.store.media.MemoryHeadroom.Jvm;
import io.rpmem.store.media.PoolDefaults;
import io.rpmem.testkit.InSharedMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VolumeTest {
  @TempDir(factory = InSharedMemory.class)
  Path memory;

  @TempDir Path directory;

  @Test
  void sweepDeletesOnlyDeadStoresFiles() throws IOException {
    Path deadLock = Files.createFile(directory.resolve("rpmem-a-00000000000000ff.lock"));
    Path deadPool = Files.createFile(directory.resolve("rpmem-a-00000000000000ff.3.pool"));
    Path unrelated = Files.createFile(directory.resolve("rpmem-notes.lock"));
    PoolDirectory live = PoolDirectory.take(Device.probe(directory), "b", 1, Jvm.current(0));

    assertThat(PoolDirectory.sweep(directory)).containsExactly(Jvm.current(0));

    assertThat(List.of(deadLock, deadPool)).noneMatch(Files::exists);
    assertThat(unrelated).exists();
    assertThat(directory.resolve("rpmem-b-0000000000000001.lock")).exists();
    live.close();
  }

  @Test
  void aTimerSweepsAStoreThatDiesLater() throws Exception {
    PoolDirectory live = PoolDirectory.take(Device.probe(directory), "b", 1, Jvm.current(0));
    var sweeper = new PoolSweeper(List.of(directory), Duration.ofMillis(10));
    try {
      for (String name : List.of("rpmem-a-00000000000000fe", "rpmem-a-00000000000000ff")) {
        Path pool = Files.createFile(directory.resolve(name + ".0.pool"));
        Files.createFile(directory.resolve(name + ".lock"));
        assertTimeoutPreemptively(
            Duration.ofSeconds(20),
            () -> {
              while (Files.exists(pool)) {
                Thread.sleep(10);
              }
            });
      }
      assertThat(directory.resolve("rpmem-b-0000000000000001.lock")).exists();
    } finally {
      sweeper.close();
      live.close();
    }
  }

  @Tag("heavy")
  @Test
  void sweepThatRacesAStartLeavesItsLock() throws IOException {
    Device device = Device.probe(directory);
    AtomicBoolean done = new AtomicBoolean();
    Runnable sweeps =
        () -> {
          while (!done.get()) {
            PoolDirectory.sweep(directory);
          }
        };
    CompletableFuture<Void> sweeper = CompletableFuture.runAsync(sweeps);
    try {
      for (int start = 0; start < 1000; start++) {
        PoolDirectory taken = PoolDirectory.take(device, "racer", 1000L * start, Jvm.current(0));
        assertThat(PoolDirectory.sweep(directory)).contains(Jvm.current(0));
        taken.close();
      }
    } finally {
      done.set(true);
      sweeper.join();
    }
  }

  @Test
  void anEntryOnWhichNoPoolCanBeMadeGivesWayToTheNext(@TempDir Path second) throws IOException {
    Path first = memory;
    // It has the name that the first file needs.
    Files.createDirectories(first.resolve("rpmem-a-0000000000000001.0.pool").resolve("taken"));

    assertThatThrownBy(() -> placeOf(config(Pool.MIN_BYTES, 0, first)))
        .hasMessageContainingAll("Cannot create the pool", first.toString(), "--pool-dir")
        .hasMessageNotContaining("spark.");
    assertThat(placeOf(config(Pool.MIN_BYTES, 0, first, second))).isEqualTo(second.toString());
  }

  @Test
  void aDefaultPoolKeepsOutOfMemoryThatIsPromisedToOthers() throws IOException {
    long everything = 1L << 50;
    assertThat(placeOf(config(0, everything))).isEqualTo(directory.toString());
    List<Device> shared = List.of(Device.probe(InSharedMemory.ROOT));
    assertThat(PoolDefaults.bytes(shared, everything)).isEqualTo(Pool.MIN_BYTES);
    assertThat(PoolDefaults.bytes(shared, 0)).isGreaterThan(Pool.MIN_BYTES);
  }

  private PoolConfig config(long bytes, long promisedBytes, Path... entries) {
    List<String> names = Stream.of(entries).map(Path::toString).toList();
    return new PoolConfig(
        names,
        bytes,
        promisedBytes,
        0,
        1,
        List.of(directory),
        -1,
        Duration.ofMinutes(1),
        "a",
        1,
        PoolSettings.FLAGS);
  }

  /** The pool must land on a disk, which is not registered. */
  private static String placeOf(PoolConfig config) throws IOException {
    Pool pool = EmbeddedPool.open(config, null, /* pinsMemory= */ true);
    pool.close();
    return pool.place();
  }

  @Test
  void deviceHeadIsOursOnlyUnderOurLayout() throws IOException {
    assertThat(DaxDevice.classify(headOf(PoolRoot.LAYOUT))).isEqualTo(DaxDevice.State.LEFTOVER);
    assertThat(DaxDevice.classify(headOf("pmemkv"))).isEqualTo(DaxDevice.State.FOREIGN);
    assertThat(DaxDevice.classify(new byte[8192])).isEqualTo(DaxDevice.State.BLANK);
  }

  @Test
  void devicesOnTheOwnNodeComeFirst() {
    assertThat(nodesInOrder(1)).containsExactly(1, -1, 0);
    assertThat(nodesInOrder(-1)).containsExactly(0, -1, 1);
  }

  private List<Integer> nodesInOrder(int ownNode) {
    return Stream.of(0, -1, 1)
        .map(node -> new Device(directory, Medium.DEVDAX, node))
        .sorted(Comparator.comparingInt(device -> VolumeSelector.distance(device, ownNode)))
        .map(Device::numaNode)
        .toList();
  }

  private byte[] headOf(String layout) throws IOException {
    Path path = directory.resolve(layout);
    ObjectPool.create(path, layout, Pool.MIN_BYTES).close();
    return Files.readAllBytes(path);
  }
}
