package io.rpmem.client.store;

import static io.rpmem.client.store.TestStores.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.read.Fetch;
import io.rpmem.client.read.FetchException;
import io.rpmem.client.read.ReadPath;
import io.rpmem.client.read.Source;
import io.rpmem.client.read.StoreStats;
import io.rpmem.format.GroupId;
import io.rpmem.testkit.Await;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** What is written is read back, by each path. */
class ReadPathsTest {
  @RegisterExtension final TestStores stores = new TestStores();

  @ParameterizedTest
  @FieldSource("io.rpmem.client.store.TestStores#READ_PATHS")
  void everyByteComesByThePathInUse(ReadPath path) throws Exception {
    EmbeddedStore writer = stores.onMedium().mapping(true).start();
    EmbeddedStore reader = stores.reader(writer, path);
    Shape large = new Shape(0, 2, 2, 5, 400_000, 4);
    Shape tiny = new Shape(1, 10, 2, 200, 50, 3);
    large.write(writer);
    tiny.write(writer);

    long bytes = large.check(reader, writer.address(), 0, 5);
    bytes += large.check(reader, writer.address(), 2, 3);
    bytes += tiny.check(reader, writer.address(), 17, 150);
    bytes += tiny.check(reader, writer.address(), 199, 200);
    bytes += tiny.check(reader, writer.address(), 7, 7);

    StoreStats stats = reader.stats();
    assertThat(stats.inPlaceBytes()).isEqualTo(path == ReadPath.IN_PLACE ? bytes : 0);
    assertThat(stats.mappedBytes()).isEqualTo(path == ReadPath.MAPPED ? bytes : 0);
    assertThat(stats.fabricBytes()).isEqualTo(path == ReadPath.FABRIC ? bytes : 0);
    assertThat(writer.stats().overflowWrittenBytes()).isZero();
    try (Fetch fetch = large.fetch(reader, writer.address(), 0, 5)) {
      assertThat(fetch.next()).isTrue();
      assertThat(fetch.path()).isEqualTo(path);
    }
    writer.deleteGroup(GroupId.ofShuffle(0));
    writer.deleteGroup(GroupId.ofShuffle(1));
    Await.until("the pool is empty", () -> writer.stats().poolUsedBytes() == 0);
  }

  @Test
  void tinySegmentsOfAllMapsArriveInOneRead() throws IOException {
    EmbeddedStore writer = stores.onMedium().start();
    EmbeddedStore reader = stores.reader(writer, ReadPath.FABRIC);
    Shape shape = new Shape(0, 100, 1, 40, 50, 0);
    shape.write(writer);

    for (int partition = 0; partition < 10; partition++) {
      shape.check(reader, writer.address(), partition, partition + 1);
    }

    assertThat(reader.stats().fabricReads()).isEqualTo(10);
  }

  @ParameterizedTest
  @FieldSource("io.rpmem.client.store.TestStores#READ_PATHS")
  void overflowIsServedAndFreed(ReadPath path) throws Exception {
    TestStores.Settings settings = stores.onMedium().poolBytes(8 * MIB).mapping(true);
    EmbeddedStore writer = settings.start();
    EmbeddedStore reader = stores.reader(writer, path);
    Shape shape = new Shape(0, 3, 2, 20, 100_000, 0);
    shape.write(writer);

    assertThat(writer.stats().poolUsedBytes()).isGreaterThan(2 * MIB);
    assertThat(writer.stats().overflowUsedBytes()).isGreaterThan(2 * MIB);
    shape.check(reader, writer.address(), 0, 20);
    shape.check(reader, writer.address(), 11, 12);
    writer.deleteGroup(GroupId.ofShuffle(0));

    Await.until("overflow is freed", () -> writer.stats().overflowUsedBytes() == 0);
    Await.until("the pool is empty", () -> writer.stats().poolUsedBytes() == 0);
    assertThat(writer.stats().overflowWrittenBytes()).isGreaterThan(2 * MIB);
    assertThat(settings.overflowDirs.get(0)).isEmptyDirectory();
  }

  @ParameterizedTest
  @FieldSource("io.rpmem.client.store.TestStores#READ_PATHS")
  void missingMapIsAFailureAndNeverEmpty(ReadPath path) throws IOException {
    EmbeddedStore writer = stores.onMedium().mapping(true).start();
    EmbeddedStore reader = stores.reader(writer, path);
    Shape shape = new Shape(0, 3, 1, 2, 100, 0);
    shape.write(writer);
    writer.delete(GroupId.ofShuffle(0).object(1));

    assertThatThrownBy(() -> shape.check(reader, writer.address(), 0, 2))
        .isInstanceOfSatisfying(FetchException.class, e -> assertThat(e.number()).isEqualTo(1))
        .hasMessageContaining("does not hold");
  }

  @Tag("heavy")
  @ParameterizedTest
  @FieldSource("io.rpmem.client.store.TestStores#READ_PATHS")
  void mapsMayBeEmptyManyOrLeftUnread(ReadPath path) throws IOException {
    EmbeddedStore writer = stores.inMemory().mapping(true).start();
    EmbeddedStore reader = stores.reader(writer, path);
    Shape noRuns = new Shape(0, 3, 0, 4, 100, 0);
    Shape morePagesThanOne = new Shape(1, 9000, 2, 2, 20, 2);
    Shape shape = new Shape(2, 3, 1, 2, 300_000, 0);
    for (Shape each : List.of(noRuns, morePagesThanOne, shape)) {
      each.write(writer);
      each.check(reader, writer.address(), 0, 2);
    }

    try (Fetch fetch = shape.fetch(reader, writer.address(), 0, 2)) {
      assertThat(fetch.next()).isTrue();
      fetch.readFully(new byte[10], 0, 10);
      assertThatThrownBy(() -> fetch.readFully(new byte[MIB], 0, MIB))
          .isInstanceOf(EOFException.class);
      shape.checkRest(fetch, 1, 0, 2);
    }
  }

  @Test
  void ownMapsComeFirstAndEachMapOnce() throws IOException {
    EmbeddedStore remote = stores.onMedium().start();
    EmbeddedStore local = stores.inMemory().start();
    Shape shape = new Shape(0, 4, 1, 3, 1000, 0);
    shape.write(remote);
    shape.write(local);
    List<Source> sources =
        List.of(
            new Source(remote.address(), new long[] {3, 0}),
            new Source(remote.address(), new long[0]),
            new Source(local.address(), new long[] {2, 1}));

    List<String> order = new ArrayList<>();
    try (Fetch fetch = local.fetch(GroupId.ofShuffle(0), 1, 3, sources)) {
      while (fetch.next()) {
        order.add(fetch.source() + ":" + fetch.objectId().number());
        shape.checkMap(fetch, 1, 3);
      }
    }

    assertThat(order).containsExactly("2:2", "2:1", "0:3", "0:0");
  }

  @Tag("heavy")
  @Test
  void hundredThousandPartitionsCostAFewBytesEach() throws IOException {
    EmbeddedStore writer = stores.onMedium().start();
    EmbeddedStore reader = stores.reader(writer, ReadPath.FABRIC);
    Shape shape = new Shape(0, 2, 2, 100_000, 20, 0);
    shape.write(writer);

    long bytes = shape.check(reader, writer.address(), 0, 100_000);
    shape.check(reader, writer.address(), 76_543, 76_544);

    assertThat(writer.stats().poolUsedBytes() - bytes).isLessThan(4 * 400_000 + MIB);
  }

  @Tag("heavy")
  @Test
  void blockAboveTwoGibibytesIsReadWithASmallHeap() throws IOException {
    EmbeddedStore writer = stores.inMemory().poolBytes(512 * MIB).mapping(true).start();
    Shape shape = new Shape(0, 1, 24, 2, 100 * MIB, 0);
    shape.write(writer);
    assertThat(writer.stats().poolUsedBytes() + writer.stats().overflowUsedBytes())
        .isGreaterThan(4L << 30);

    // A reader that maps the pool gets the overflow over the fabric.
    for (ReadPath path : List.of(ReadPath.IN_PLACE, ReadPath.MAPPED)) {
      long bytes = shape.check(stores.reader(writer, path), writer.address(), 1, 2);
      assertThat(bytes).isGreaterThan(2L << 30);
    }
  }
}
