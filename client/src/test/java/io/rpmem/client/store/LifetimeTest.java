package io.rpmem.client.store;

import static io.rpmem.client.store.TestStores.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.read.ReadPath;
import io.rpmem.format.GroupId;
import io.rpmem.testkit.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Stores that start together, run for long and close under their users. */
@Tag("heavy")
@Timeout(180)
class LifetimeTest {
  @RegisterExtension final TestStores stores = new TestStores();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private interface Step {
    void run(int round) throws IOException;
  }

  @AfterEach
  void stopThreads() {
    threads.shutdownNow();
  }

  @RepeatedTest(5)
  void closeUnderReadersAndWritersGivesExceptions() throws Exception {
    TestStores.Settings settings = stores.inMemory().poolBytes(16 * MIB).mapping(true);
    EmbeddedStore store = settings.start();
    Shape shape = new Shape(0, 2, 1, 4, MIB, 0);
    shape.write(store);
    EmbeddedStore other = stores.inMemory().mapping(true).start();
    shape.write(other);
    List<Step> steps = new ArrayList<>();
    steps.add(round -> shape.check(store, other.address(), 0, 4));
    steps.add(
        round -> {
          shape.withId(round + 1).write(store);
          store.deleteGroup(GroupId.ofShuffle(round + 1));
        });
    for (ReadPath path : TestStores.READ_PATHS) {
      EmbeddedStore reader = stores.reader(store, path);
      steps.add(round -> shape.check(reader, store.address(), 0, 4));
    }
    CountDownLatch busy = new CountDownLatch(steps.size());
    List<Future<?>> users = new ArrayList<>();
    for (Step step : steps) {
      Callable<?> untilFailure =
          () -> {
            step.run(0);
            busy.countDown();
            for (int round = 1; ; round++) {
              step.run(round);
            }
          };
      users.add(threads.submit(untilFailure));
    }

    busy.await();
    store.close();

    for (Future<?> user : users) {
      assertThatThrownBy(user::get).hasCauseInstanceOf(IOException.class);
    }
    assertThat(settings.poolDir()).isEmptyDirectory();
    Await.until("the pool is unmapped", () -> !mappings().contains(settings.poolDir().toString()));
  }

  @Test
  void storesThatStartTogetherKeepTheirFilesAndReadEachOther() throws Exception {
    TestStores.Settings settings = stores.inMemory().poolBytes(8 * MIB);
    Shape shape = new Shape(0, 2, 1, 8, 100_000, 0);
    List<Callable<EmbeddedStore>> starts = new ArrayList<>();
    for (int i = 0; i < 6; i++) {
      starts.add(settings::open);
    }
    List<EmbeddedStore> all = new ArrayList<>();
    for (Future<EmbeddedStore> started : threads.invokeAll(starts)) {
      all.add(stores.closeLater(started.get()));
      shape.write(started.get());
    }
    assertThat(TestStores.filesIn(settings.poolDir(), ".pool")).hasSize(6);

    List<Callable<Long>> reads = new ArrayList<>();
    for (EmbeddedStore reader : all) {
      all.forEach(writer -> reads.add(() -> shape.check(reader, writer.address(), 0, 8)));
    }
    for (Future<Long> read : threads.invokeAll(reads)) {
      assertThat(read.get()).isPositive();
    }
  }

  @Test
  void moreReadersThanTheStagingBufferHoldsTakeTurns() throws Exception {
    EmbeddedStore writer = stores.inMemory().poolBytes(8 * MIB).start();
    EmbeddedStore reader = stores.reader(writer, ReadPath.FABRIC);
    Shape mostlyOverflow = new Shape(0, 4, 1, 2, 2 * MIB, 0);
    mostlyOverflow.write(writer);
    Callable<Long> read = () -> mostlyOverflow.check(reader, writer.address(), 0, 2);

    for (Future<Long> done : threads.invokeAll(Collections.nCopies(12, read))) {
      assertThat(done.get()).isGreaterThan(8 * MIB);
    }
  }

  @Test
  void thousandShufflesLeaveNoThreadsDescriptorsOrMappings() throws Exception {
    EmbeddedStore writer = stores.inMemory().poolBytes(8 * MIB).mapping(true).start();
    List<EmbeddedStore> readers = new ArrayList<>();
    for (ReadPath path : TestStores.READ_PATHS) {
      readers.add(stores.reader(writer, path));
    }
    Step shuffle =
        round -> {
          int segmentBytes = round % 50 == 0 ? MIB : 10 + round * 37 % 40_000;
          Shape shape = new Shape(round, 2, 1, 4, segmentBytes, 0);
          shape.write(writer);
          for (EmbeddedStore reader : readers) {
            shape.check(reader, writer.address(), 1, 4);
          }
          writer.deleteGroup(GroupId.ofShuffle(round));
        };
    for (int round = 0; round < 100; round++) {
      shuffle.run(round);
    }
    int descriptors = count("/proc/self/fd");
    int tasks = count("/proc/self/task");
    long mappings = mappings().lines().count();

    for (int round = 100; round < 1100; round++) {
      shuffle.run(round);
    }

    Await.until(
        "all is freed",
        () -> writer.stats().poolUsedBytes() + writer.stats().overflowUsedBytes() == 0);
    assertThat(count("/proc/self/fd")).isLessThanOrEqualTo(descriptors);
    assertThat(count("/proc/self/task")).isLessThanOrEqualTo(tasks + 2);
    assertThat(mappings().lines().count()).isLessThanOrEqualTo(mappings + 10);
  }

  private static int count(String directory) throws IOException {
    return TestStores.filesIn(Path.of(directory), "").size();
  }

  private static String mappings() throws IOException {
    return Files.readString(Path.of("/proc/self/maps"));
  }
}
