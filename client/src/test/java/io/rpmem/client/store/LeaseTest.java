package io.rpmem.client.store;

import static io.rpmem.client.store.TestStores.MIB;
import static io.rpmem.client.store.TestStores.SHORT_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.read.Fetch;
import io.rpmem.client.read.FetchException;
import io.rpmem.client.read.ReadPath;
import io.rpmem.format.GroupId;
import io.rpmem.testkit.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;

/** Frees against readers, and slow readers against everyone else. */
@Timeout(180)
class LeaseTest {
  private static final Shape SHAPE = new Shape(0, 1, 1, 4, 1_000_000, 0);

  @RegisterExtension final TestStores stores = new TestStores();

  @ParameterizedTest
  @FieldSource("io.rpmem.client.store.TestStores#READ_PATHS")
  void freeWaitsForTheReader(ReadPath path) throws Exception {
    EmbeddedStore writer = stores.onMedium().mapping(true).start();
    SHAPE.write(writer);
    long used = writer.stats().poolUsedBytes();
    Fetch fetch = SHAPE.fetch(stores.reader(writer, path), writer.address(), 0, 4);
    assertThat(fetch.next()).isTrue();

    writer.deleteGroup(GroupId.ofShuffle(0));
    assertThat(writer.stats().poolUsedBytes()).isEqualTo(used);
    SHAPE.withId(1).write(writer);
    writer.deleteGroup(GroupId.ofShuffle(1));
    SHAPE.checkMap(fetch, 0, 4);
    fetch.close();

    Await.until("the pool is empty", () -> writer.stats().poolUsedBytes() == 0);
  }

  @Test
  void leaseEndsWithItsFetchOrItsConnection() throws Exception {
    EmbeddedStore writer = stores.inMemory().timeout(Duration.ofHours(1)).start();
    EmbeddedStore reader = stores.reader(writer, ReadPath.FABRIC);
    SHAPE.write(writer);
    SHAPE.fetch(reader, writer.address(), 0, 4).close();
    try (Fetch unread = SHAPE.fetch(reader, writer.address(), 0, 4)) {
      assertThat(unread.next()).isTrue();
    }
    writer.deleteGroup(GroupId.ofShuffle(0));
    Await.until("closed fetches hold nothing", () -> writer.stats().poolUsedBytes() == 0);

    SHAPE.write(writer);
    try (Fetch orphan = SHAPE.fetch(reader, writer.address(), 0, 4)) {
      assertThat(orphan.next()).isTrue();
      writer.deleteGroup(GroupId.ofShuffle(0));
      reader.close();
      Await.until("a closed connection holds nothing", () -> writer.stats().poolUsedBytes() == 0);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"MAPPED", "FABRIC"})
  void lapsedLeaseIsLocatedAgainAndNeverTrusted(ReadPath path) throws Exception {
    EmbeddedStore writer = stores.inMemory().mapping(true).timeout(SHORT_TIMEOUT).start();
    EmbeddedStore reader = stores.reader(writer, path);
    Shape kept = new Shape(1, 3, 2, 2, 300_000, 0);
    SHAPE.write(writer);
    long freedBytes = writer.stats().poolUsedBytes();
    kept.write(writer);
    long keptBytes = writer.stats().poolUsedBytes() - freedBytes;
    Fetch slow = kept.fetch(reader, writer.address(), 0, 2);
    assertThat(slow.next()).isTrue();
    kept.checkMap(slow, 0, 2);
    Fetch late = SHAPE.fetch(reader, writer.address(), 0, 4);
    assertThat(late.next()).isTrue();

    writer.deleteGroup(GroupId.ofShuffle(0));
    Await.until("the lease expires", () -> writer.stats().poolUsedBytes() == keptBytes);
    SHAPE.withId(2).write(writer);

    assertThatThrownBy(() -> late.readFully(new byte[1], 0, 1))
        .isInstanceOf(FetchException.class)
        .hasMessageContaining("does not hold");
    kept.checkRest(slow, 1, 0, 2);
  }

  @Tag("heavy")
  @Test
  void idleFetchesStarveNobodyOfRingOrStaging() throws IOException {
    EmbeddedStore writer =
        stores.inMemory().poolBytes(8 * MIB).timeout(Duration.ofHours(1)).start();
    EmbeddedStore reader = stores.reader(writer, ReadPath.FABRIC);
    Shape mostlyOverflow = new Shape(0, 4, 1, 2, 2 * MIB, 0);
    Shape tiny = new Shape(1, 50, 1, 2, 50, 0);
    mostlyOverflow.write(writer);
    tiny.write(writer);
    List<Fetch> idle = new ArrayList<>();
    for (int i = 0; i < 60; i++) {
      Fetch fetch = mostlyOverflow.fetch(reader, writer.address(), 1, 2);
      assertThat(fetch.next()).isTrue();
      idle.add(fetch);
    }

    mostlyOverflow.check(reader, writer.address(), 0, 2);
    tiny.check(reader, writer.address(), 0, 1);
    for (int map = 0; map < mostlyOverflow.maps(); map++) {
      for (Fetch fetch : idle) {
        mostlyOverflow.checkMap(fetch, 1, 2);
        assertThat(fetch.next()).isEqualTo(map + 1 < mostlyOverflow.maps());
      }
    }
  }
}
