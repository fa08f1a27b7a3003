package io.rpmem.hadoop.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.read.Fetch;
import io.rpmem.client.read.FetchException;
import io.rpmem.client.read.Source;
import io.rpmem.client.store.ObjectOutput;
import io.rpmem.client.write.ObjectWriter;
import io.rpmem.format.GroupId;
import io.rpmem.testkit.Await;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HadoopStoreTest {
  private static final GroupId GROUP = GroupId.ofShuffle(3);
  private static final int PARTITIONS = 40;

  @TempDir java.nio.file.Path folder;

  private final AtomicInteger opens = new AtomicInteger();
  private HadoopStore store;

  /** Counts opens, and has nothing that an object store does slowly. */
  private final class Restricted extends RawLocalFileSystem {
    @Override
    public FSDataInputStream open(Path path, int bufferBytes) throws IOException {
      opens.incrementAndGet();
      return super.open(path, bufferBytes);
    }

    @Override
    public FileStatus[] listStatus(Path path) {
      throw new AssertionError("a listing");
    }

    @Override
    public boolean rename(Path source, Path target) {
      throw new AssertionError("a rename");
    }

    @Override
    public void setPermission(Path path, FsPermission permission) {
      // It would start a process.
    }
  }

  @BeforeEach
  void openTheStore() throws IOException {
    FileSystem fs = new Restricted();
    fs.initialize(fs.getUri(), new Configuration());
    store =
        new HadoopStore(
            fs, new Path(folder.toUri()), "the.setting", new HadoopStore.Budget(4, 1 << 20));
  }

  @AfterEach
  void closeTheStore() {
    store.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void anyPartitionsOfManyObjectsComeBackWhetherOrNotAllIsRead(int seed) throws IOException {
    var random = new SplittableRandom(seed);
    long[] numbers = LongStream.range(0, 50).toArray();
    List<byte[][][]> objects = new ArrayList<>();
    for (long number : numbers) {
      objects.add(
          write(number, number == 7 ? 1200 : random.nextInt(4), number % 10 == 0 ? 19 : 6, random));
    }

    for (int round = 0; round < 10; round++) {
      int start = random.nextInt(PARTITIONS);
      int end = start + 1 + random.nextInt(PARTITIONS - start);
      try (Fetch fetch = store.fetch(GROUP, start, end, List.of(new Source("", numbers)))) {
        for (byte[][][] runs : objects) {
          var expected = new ByteArrayOutputStream();
          Stream.of(runs)
              .flatMap(run -> Arrays.stream(run, start, end))
              .forEach(expected::writeBytes);
          assertThat(fetch.next()).isTrue();
          assertThat(fetch.objectBytes()).isEqualTo(expected.size());
          byte[] found = new byte[random.nextInt(4) == 0 ? expected.size() / 2 : expected.size()];
          fetch.readFully(found, 0, found.length);
          assertThat(Arrays.mismatch(found, Arrays.copyOf(expected.toByteArray(), found.length)))
              .isEqualTo(-1);
        }
        assertThat(fetch.next()).isFalse();
      }
    }
  }

  @Test
  void aFooterIsReadOnceAndSmallSegmentsOfManyRunsTogether() throws IOException {
    write(0, 100, 6, new SplittableRandom(1));

    for (int partition = 0; partition < PARTITIONS; partition++) {
      readAll(partition);
    }

    assertThat(opens).hasValue(1 + PARTITIONS);
  }

  @Test
  void aRangeOfPlainBytesComesBack() throws IOException {
    byte[] bytes = new byte[3 << 20];
    new SplittableRandom(1).nextBytes(bytes);
    try (ObjectOutput out = store.create(GROUP.object(0))) {
      out.write(bytes);
      ByteBuffer found = ByteBuffer.allocate(2 << 20);
      store.open(GROUP.object(0), out.commit()).readFully(70_001, found);
      assertThat(found.flip().mismatch(ByteBuffer.wrap(bytes, 70_001, 2 << 20))).isEqualTo(-1);
    }
  }

  @Test
  void aFileThatIsMissingCutOrAnothersIsAFailedFetch() throws IOException {
    write(1, 2, 6, new SplittableRandom(1));
    var file = folder.resolve("map_output-3/0");
    byte[] other = Files.readAllBytes(file.resolveSibling("1"));

    assertThatThrownBy(() -> readAll(0))
        .isInstanceOf(FetchException.class)
        .hasMessageContaining("FileNotFound");
    for (int length : new int[] {0, 5, other.length - 1, other.length}) {
      Files.write(file, Arrays.copyOf(other, length));
      assertThatThrownBy(() -> readAll(0))
          .isInstanceOf(FetchException.class)
          .hasMessageContaining("is damaged");
    }
  }

  @Test
  void aWriteThatIsGivenUpLeavesNoFileAndOneThatFailsNamesTheSetting() throws Exception {
    try (ObjectOutput out = store.create(GROUP.object(0))) {
      out.write(1);
      out.awaitArrival();
      assertThat(folder.resolve("map_output-3/0")).exists();
    }
    Await.until("the file has gone", () -> Files.notExists(folder.resolve("map_output-3/0")));

    store.deleteGroup(GROUP);
    Files.createFile(folder.resolve("map_output-3"));
    assertThatThrownBy(() -> write(0, 1, 6, new SplittableRandom(1)))
        .hasMessageContaining("or change the.setting");
  }

  private void readAll(int partition) throws IOException {
    try (Fetch fetch =
        store.fetch(GROUP, partition, partition + 1, List.of(new Source("", new long[] {0})))) {
      fetch.next();
      fetch.readFully(new byte[(int) fetch.objectBytes()], 0, (int) fetch.objectBytes());
    }
  }

  /** Returns the segments by run and partition. */
  private byte[][][] write(long number, int runs, int sizeBits, SplittableRandom random)
      throws IOException {
    byte[][][] segments = new byte[runs][PARTITIONS][];
    try (ObjectWriter writer = store.create(GROUP.object(number), PARTITIONS)) {
      for (byte[][] run : segments) {
        writer.beginRun((long) PARTITIONS << sizeBits);
        for (int partition = 0; partition < PARTITIONS; partition++) {
          run[partition] = new byte[random.nextInt(1 << random.nextInt(sizeBits + 1))];
          random.nextBytes(run[partition]);
          writer.write(run[partition], 0, run[partition].length);
          writer.endSegment(partition);
        }
        writer.endRun();
      }
      writer.commit();
    }
    return segments;
  }
}
