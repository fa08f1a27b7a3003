package io.rpmem.store.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.format.GroupId;
import io.rpmem.format.Kind;
import io.rpmem.format.ObjectId;
import io.rpmem.format.index.RunIndex.Run;
import io.rpmem.format.index.RunTable;
import io.rpmem.jni.NativeLibrary;
import io.rpmem.store.journal.ApplicationRecord;
import io.rpmem.store.lifetime.Teardown;
import io.rpmem.store.object.StoredObject;
import io.rpmem.store.overflow.OverflowDirectories;
import io.rpmem.store.pool.EmbeddedPool;
import io.rpmem.store.pool.PoolConfig;
import io.rpmem.store.pool.PoolSettings;
import io.rpmem.store.pool.ServerPool;
import io.rpmem.store.protocol.CacheUse;
import io.rpmem.store.protocol.Limits;
import io.rpmem.store.protocol.ObjectName;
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
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(180)
class EvictionTest {
  private static final long MIB = 1 << 20;

  @TempDir(factory = InSharedMemory.class)
  Path memory;

  @TempDir Path disk;
  private Teardown teardown = new Teardown();
  private Storage storage;

  @AfterEach
  void close() {
    teardown.close();
    teardown = new Teardown();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void constantEvictionKeepsThePoolUsefulAndShuffleThenTakesAllOfIt(boolean server)
      throws IOException {
    long poolBytes = 1024 * MIB;
    TenantStore cache = server ? openServer(poolBytes) : openEmbedded(poolBytes);
    Random random = new Random(1);
    DoubleSummaryStatistics useful = new DoubleSummaryStatistics();
    long writtenBytes = 0;
    for (int number = 0; writtenBytes < 5 * poolBytes; number++) {
      long bytes = (long) Math.pow(2, 10 + 16 * random.nextDouble());
      put(cache, cached(number), bytes);
      isThere(cache, cached(random.nextInt(number + 1)));
      writtenBytes += bytes;
      if (writtenBytes > 2 * poolBytes) {
        useful.accept(
            (double) cache.entries().mapToLong(entry -> entry.stored.bytes()).sum() / poolBytes);
      }
    }
    System.out.println("The useful part of the pool: " + useful);
    assertThat(useful.getMin()).isGreaterThan(0.9);

    TenantStore shuffle = server ? newTenant() : cache;
    for (int map = 0; storage.overflowWrittenBytes() == 0; map++) {
      put(shuffle, Kind.MAP_OUTPUT.object(map), 1 + random.nextInt(8 << 20));
    }
    assertThat(cache.cachedBytes()).isZero();
    assertThat(storage.usedBytes()).isGreaterThan(poolBytes * 9 / 10);
  }

  @Test
  void whatIsReadOutlastsWhatIsNot() throws IOException {
    TenantStore tenant = openEmbedded(32 * MIB);
    for (int number = 0; number < 1000; number++) {
      put(tenant, cached(number), 200_000);
      assertThat(isThere(tenant, cached(0))).as("after %d", number).isTrue();
    }
    assertThat(isThere(tenant, cached(500))).isFalse();
    assertThat(isThere(tenant, cached(999))).isTrue();
  }

  @Test
  void aLoopOverTwiceTheCacheKeepsNearlyHalfUntilOtherObjectsAreReused() throws IOException {
    TenantStore tenant = openEmbedded(32 * MIB);
    assertThat(hitsInALoop(tenant, 0, 320)).isZero();
    for (int round = 0; round < 3; round++) {
      assertThat(hitsInALoop(tenant, 0, 320)).isBetween(120, 165);
    }
    hitsInALoop(tenant, 1000, 100);
    hitsInALoop(tenant, 1000, 100);
    assertThat(hitsInALoop(tenant, 1000, 100)).isEqualTo(100);

    assertThat(hitsInALoop(tenant, 2000, 1000)).isZero();
    assertThat(hitsInALoop(tenant, 1000, 100)).isEqualTo(100);
  }

  @Test
  void aSmallReusedObjectDisplacesNoMoreThanItsSize() throws IOException {
    TenantStore tenant = openEmbedded(32 * MIB);
    hitsInALoop(tenant, 0, 100);
    for (int number = 1000; number < 2000; number += 2) {
      put(tenant, cached(number), 200_000);
      put(tenant, cached(number + 1), 2000);
      isThere(tenant, cached(number + 1));
    }
    assertThat(hitsInALoop(tenant, 0, 100)).isGreaterThanOrEqualTo(95);
  }

  @Test
  void aSmallShuffleAfterEachScanEvictsNothing() throws IOException {
    TenantStore tenant = openEmbedded(32 * MIB);
    for (int query = 0; query < 20; query++) {
      hitsInALoop(tenant, 20 * query, 20);
      long cachedBytes = tenant.cachedBytes();
      put(tenant, Kind.MAP_OUTPUT.object(query), 100);
      tenant.delete(Kind.MAP_OUTPUT.object(query));
      assertThat(tenant.cachedBytes()).isEqualTo(cachedBytes);
    }
  }

  private static int hitsInALoop(TenantStore tenant, int first, int count) throws IOException {
    int hits = 0;
    for (int number = first; number < first + count; number++) {
      if (isThere(tenant, cached(number))) {
        hits++;
      } else {
        put(tenant, cached(number), 200_000);
      }
    }
    return hits;
  }

  @Test
  void tablesAreCountedAndDeletedByTheirPaths() throws IOException {
    TenantStore tenant = openEmbedded(32 * MIB);
    List<String> tables = List.of("/a", "/a/b", "/ab");
    for (int number = 0; number < 3; number++) {
      SlabWriter writer =
          tenant.create(new ObjectName(cached(number), 1, tables.get(number).getBytes(UTF_8)));
      writer.write(new byte[] {(byte) number}, 0, 1);
      writer.commit(new RunTable(new Run[0]));
      writer.close();
    }
    put(tenant, Kind.MAP_OUTPUT.object(0), 10);
    isThere(tenant, cached(2));
    tenant.deleteCached("/a");
    assertThat(tenant.cacheUse())
        .containsExactly(
            new CacheUse("/ab", 1, 1, 1, 0),
            new CacheUse("/a", 0, 0, 1, 0),
            new CacheUse("/a/b", 0, 0, 1, 0));
    tenant.deleteCached("");
    assertThat(tenant.objectCount()).isEqualTo(1);
  }

  @Test
  void aLeasedObjectStaysUntilItIsReleased() throws IOException {
    TenantStore tenant = openEmbedded(32 * MIB);
    put(tenant, cached(7), MIB);
    StoredObject leased = tenant.pin(cached(7));
    for (int map = 0; map < 40; map++) {
      put(tenant, Kind.MAP_OUTPUT.object(map), MIB);
    }
    assertThat(isThere(tenant, cached(7))).isTrue();

    leased.unpin();
    long overflowBytes = storage.overflowWrittenBytes();
    put(tenant, Kind.MAP_OUTPUT.object(40), MIB);
    assertThat(isThere(tenant, cached(7))).isFalse();
    assertThat(storage.overflowWrittenBytes()).isEqualTo(overflowBytes);
  }

  @Test
  void aCachedObjectNeverOverflowsAndNeverTakesMoreThanHalf() throws IOException {
    TenantStore tenant = openEmbedded(32 * MIB);
    put(tenant, cached(0), MIB);
    assertThatThrownBy(() -> put(tenant, cached(1), 100 * MIB))
        .hasMessageContainingAll("no room", "spark.shuffle.rpmem.pool.size");
    assertThat(isThere(tenant, cached(0))).isTrue();
    assertThat(tenant.cachedBytes()).isEqualTo(MIB);

    put(tenant, Kind.MAP_OUTPUT.object(0), 40 * MIB);
    long overflowBytes = storage.overflowWrittenBytes();
    assertThatThrownBy(() -> put(tenant, cached(2), MIB)).hasMessageContaining("no room");
    assertThat(storage.overflowWrittenBytes()).isEqualTo(overflowBytes);

    tenant.deleteGroup(Kind.MAP_OUTPUT.group(0), Long.MAX_VALUE);
    put(tenant, cached(2), 10 * MIB);
    assertThat(isThere(tenant, cached(2))).isTrue();
  }

  @Test
  void cachesShareThePoolEvenly() throws IOException {
    TenantStore first = openServer(128 * MIB);
    TenantStore second = newTenant();
    for (TenantStore tenant : List.of(first, second)) {
      for (int number = 0; number < 200; number++) {
        put(tenant, cached(number), MIB);
      }
    }
    assertThat(List.of(first.cachedBytes(), second.cachedBytes()))
        .allMatch(bytes -> bytes > 45 * MIB);
  }

  @Test
  void aCacheAndAShuffleShareOneQuota() throws IOException {
    TenantStore tenant = openServer(128 * MIB);
    tenant.quota().setLimits(new Limits(32 * MIB, Limits.UNLIMITED, 1));
    for (int number = 0; number < 100; number++) {
      put(tenant, cached(number), MIB);
    }
    assertThat(tenant.cachedBytes()).isBetween(28 * MIB, 32 * MIB);

    put(tenant, Kind.MAP_OUTPUT.object(0), 20 * MIB);
    assertThat(storage.overflowWrittenBytes()).isZero();
    assertThat(tenant.cachedBytes()).isBetween(MIB, 12 * MIB);
  }

  @Test
  void smallObjectsFillNeitherTheJavaHeapNorTheDisk() throws IOException {
    TenantStore tenant = openServer(32 * MIB);
    for (int number = 0; number < 40_000; number++) {
      put(tenant, cached(number), number < 20_000 ? 2000 : 10);
    }
    assertThat(storage.directories.list(OverflowDirectories.RECORD)).isEmpty();
    assertThat(tenant.objectCount()).isLessThanOrEqualTo(Runtime.getRuntime().maxMemory() / 8192);
    assertThat(isThere(tenant, cached(39_999))).isTrue();
  }

  @Test
  void aCacheSurvivesARestartAndStillGivesWay() throws IOException {
    TenantStore tenant = openServer(64 * MIB);
    for (int number = 0; number < 100; number++) {
      put(tenant, cached(number), MIB);
    }
    List<ObjectId> kept = tenant.entries().map(entry -> entry.name().id()).toList();
    close();
    TenantStore other = openServer(64 * MIB);
    tenant = storage.tenants().stream().filter(found -> found != other).findAny().orElseThrow();

    assertThat(tenant.objectCount()).isEqualTo(kept.size()).isGreaterThan(40);
    for (ObjectId id : kept) {
      assertThat(isThere(tenant, id)).isTrue();
    }
    put(other, Kind.MAP_OUTPUT.object(0), 40 * MIB);
    assertThat(storage.overflowWrittenBytes()).isZero();
  }

  @Test
  void aLookUpWaitsForNoLock() throws Exception {
    TenantStore tenant = openEmbedded(32 * MIB);
    put(tenant, cached(0), 1000);
    synchronized (storage.evictor) {
      synchronized (tenant) {
        synchronized (tenant.cache) {
          synchronized (tenant.cache.allocator) {
            assertThat(
                    CompletableFuture.supplyAsync(() -> tenant.pin(cached(0)))
                        .get(30, TimeUnit.SECONDS))
                .isNotNull();
          }
        }
      }
    }
  }

  @Test
  void threadsThatCacheReadAndShuffleAtOnceSeeOnlyWholeObjects() throws Exception {
    List<TenantStore> tenants = List.of(openServer(64 * MIB), newTenant());
    List<Callable<Integer>> workers = new ArrayList<>();
    for (int seed = 0; seed < 6; seed++) {
      Random random = new Random(seed);
      TenantStore tenant = tenants.get(seed % 2);
      long first = seed * 1000L;
      workers.add(
          () -> {
            int hits = 0;
            for (long number = first; number < first + 400; number++) {
              put(tenant, cached(number), 1 + random.nextInt(400_000));
              hits += isThere(tenant, cached(number - random.nextInt(50))) ? 1 : 0;
              put(tenant, Kind.MAP_OUTPUT.object(number), 1 + random.nextInt(400_000));
              if (number >= first + 10) {
                assertThat(isThere(tenant, Kind.MAP_OUTPUT.object(number - 10))).isTrue();
                tenant.delete(Kind.MAP_OUTPUT.object(number - 10));
              }
            }
            return hits;
          });
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    teardown.addFirst(threads::shutdownNow);
    for (Future<Integer> hits : threads.invokeAll(workers)) {
      assertThat(hits.get()).isPositive();
    }
    assertThat(storage.overflowWrittenBytes()).isZero();
    for (TenantStore tenant : tenants) {
      tenant.end().get();
      assertThat(tenant.cachedBytes() + tenant.allocator().usedBytes()).isZero();
    }
  }

  @Test
  void aPartitionEvictsOtherGroupsAndNeverItsOwn() throws IOException {
    TenantStore tenant = openEmbedded(32 * MIB);
    for (int number = 0; number < 20; number++) {
      put(tenant, cached(number), MIB);
    }
    GroupId rdd = Kind.MEMORY_PARTITION.group(1);
    assertThatThrownBy(
            () -> {
              for (int number = 0; number < 40; number++) {
                put(tenant, rdd.object(number), MIB);
              }
            })
        .hasMessageContaining("no room");
    assertThat(tenant.numbers(cached(0).groupId())).isEmpty();
    assertThat(tenant.numbers(rdd)).hasSizeGreaterThan(25).contains(0, 1, 2);

    tenant.deleteCached("");
    assertThat(tenant.numbers(rdd)).hasSizeGreaterThan(25);
  }

  @Test
  void anRddIsListedWhileItHasPartitionsOrEvictions() throws IOException {
    TenantStore tenant = openEmbedded(32 * MIB);
    for (Kind kind : List.of(Kind.PARTITION, Kind.MEMORY_PARTITION)) {
      SlabWriter writer =
          tenant.create(new ObjectName(kind.object(1), 1, ("RDD " + kind).getBytes(UTF_8)));
      writer.write(new byte[100], 0, 100);
      writer.commit(new RunTable(new Run[0]));
      writer.close();
    }
    assertThat(tenant.cacheUse()).extracting(CacheUse::bytes).containsExactly(100L, 100L);

    put(tenant, Kind.MAP_OUTPUT.object(1), 40 * MIB);
    tenant.delete(Kind.PARTITION.object(1));

    assertThat(tenant.cacheUse()).containsExactly(new CacheUse("RDD MEMORY_PARTITION", 0, 0, 1, 1));
  }

  private static ObjectId cached(long number) {
    return Kind.CACHED.object(number);
  }

  private static void put(TenantStore tenant, ObjectId id, long bytes) throws IOException {
    byte[] piece = new byte[(int) Math.min(bytes, 256 << 10)];
    Arrays.fill(piece, (byte) id.number());
    SlabWriter writer = tenant.create(id);
    try {
      writer.expect(bytes);
      for (long left = bytes; left > 0; left -= piece.length) {
        writer.write(piece, 0, (int) Math.min(left, piece.length));
      }
      writer.commit(new RunTable(new Run[0]));
    } finally {
      writer.close();
    }
  }

  /** Checks the first and the last byte of each block. */
  private static boolean isThere(TenantStore tenant, ObjectId id) throws IOException {
    StoredObject object = tenant.pin(id);
    if (object == null) {
      return false;
    }
    byte[] ends = new byte[2];
    for (int block = 0; block < object.blocks().size(); block++) {
      object.read(object.blockStart(block), ends, 0, 1);
      object.read(object.blockStart(block + 1) - 1, ends, 1, 1);
      assertThat(ends).containsOnly((byte) id.number());
    }
    object.unpin();
    return true;
  }

  private TenantStore openServer(long bytes) throws IOException {
    Fabric fabric = fabric();
    ServerPool pool = ServerPool.open(List.of(memory.toString()), bytes);
    teardown.addFirst(pool::close);
    storage = Storage.open(pool, List.of(disk), tenant -> TenantExtension.NONE, fabric, false);
    teardown.addFirst(storage::close);
    return newTenant();
  }

  private TenantStore newTenant() throws IOException {
    return storage.newTenant(new ApplicationRecord(UUID.randomUUID(), "app", "", 1, 1));
  }

  private TenantStore openEmbedded(long bytes) throws IOException {
    RegionServer regions = RegionServer.open(fabric());
    EmbeddedPool pool =
        EmbeddedPool.open(
            new PoolConfig(
                List.of(memory.toString()),
                bytes,
                0,
                0,
                1,
                List.of(),
                -1,
                Duration.ofSeconds(30),
                "test",
                1,
                PoolSettings.SPARK),
            regions,
            false);
    teardown.addFirst(pool::close);
    teardown.addFirst(regions::close);
    teardown.addFirst(pool::stop);
    TenantStore tenant = Storage.embedded(pool, List.of(disk));
    storage = tenant.storage();
    return tenant;
  }

  private static Fabric fabric() throws IOException {
    NativeLibrary.load();
    return Fabric.select(
        new TransportConfig(
            "tcp", "127.0.0.1", List.of("lo"), PortRange.ANY, Duration.ofSeconds(30)));
  }
}
