package io.rpmem.hadoop.cache;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.read.RetryPolicy;
import io.rpmem.client.store.ClientConfig;
import io.rpmem.client.store.EmbeddedStore;
import io.rpmem.client.store.ObjectOutput;
import io.rpmem.client.store.StoreClient;
import io.rpmem.client.store.StoreConfig;
import io.rpmem.format.Kind;
import io.rpmem.format.frame.FrameCoding;
import io.rpmem.store.lifetime.IoWork;
import io.rpmem.testkit.Await;
import io.rpmem.testkit.InSharedMemory;
import io.rpmem.transport.PortRange;
import io.rpmem.transport.TransportConfig;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import javax.crypto.spec.SecretKeySpec;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileRange;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Local files, read through a real store of 16 MiB. */
class CachingFileSystemTest {
  private static final int MIB = 1 << 20;
  private static final int PAGE = PageCache.PAGE_BYTES;
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private interface Reading {
    void from(FSDataInputStream in) throws IOException;
  }

  @TempDir(factory = InSharedMemory.class)
  java.nio.file.Path memory;

  @TempDir java.nio.file.Path disk;

  private final Configuration conf = new Configuration();
  private EmbeddedStore store;
  private PageCache cache;
  private boolean warms;

  @BeforeEach
  void open() throws IOException {
    var transport = new TransportConfig("tcp", "127.0.0.1", List.of("lo"), PortRange.ANY, TIMEOUT);
    try (var client = new StoreClient(new ClientConfig(transport, true, 0, RetryPolicy.NONE))) {
      store =
          client.embed(
              new StoreConfig(
                  List.of(memory.toString()),
                  16 * MIB,
                  List.of(disk),
                  TIMEOUT,
                  Optional.empty(),
                  "test",
                  0),
              () -> {});
    }
    cache = new PageCache(() -> store, FrameCoding.PLAIN, Runnable::run);
    CachingFileSystem.settings("file", conf::get).forEach(conf::set);
  }

  @AfterEach
  void close() {
    store.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, PAGE - 1, PAGE, 2 * PAGE + 1, 5 * MIB + 7, 45 * MIB})
  void everyWayToReadGivesTheFilesBytes(int length) throws Exception {
    byte[] bytes = randomBytes(length);
    Path file = write("f", bytes);
    for (int seed = 0; seed < 12; seed++) {
      Random random = new Random(seed);
      scan(
          file,
          in -> {
            for (int step = 0; step < 12; step++) {
              readSomewhere(in, bytes, random);
            }
          });
    }
    assertThat(readAll(file, bytes).hitBytes()).isPositive();
  }

  private static void readSomewhere(FSDataInputStream in, byte[] bytes, Random random)
      throws IOException {
    int at =
        random.nextInt(4) == 0
            ? Math.max(0, bytes.length - 1 - random.nextInt(PAGE))
            : random.nextInt(bytes.length);
    int length = Math.min(bytes.length - at, 1 << random.nextInt(23) | random.nextInt(64));
    ByteBuffer got =
        random.nextBoolean() ? ByteBuffer.allocate(length) : ByteBuffer.allocateDirect(length);
    switch (random.nextInt(4)) {
      case 0 -> {
        in.seek(at);
        got.put((byte) in.read());
        assertThat(in.read(got)).isEqualTo(length - 1);
        assertThat(in.getPos()).isEqualTo(at + length);
      }
      case 1 -> in.readFully(at, got);
      case 2 -> {
        byte[] padded = new byte[length + 3];
        in.readFully(at, padded, 3, length);
        got.put(padded, 3, length);
      }
      default -> {
        int cut = random.nextInt(length);
        int far = random.nextInt(at + 1);
        List<FileRange> ranges =
            List.of(
                FileRange.createFileRange(at + cut, length - cut),
                FileRange.createFileRange(far, (at - far) % PAGE),
                FileRange.createFileRange(at, cut));
        in.readVectored(ranges, ByteBuffer::allocate);
        assertThat(ranges.get(1).getData().join())
            .isEqualTo(ByteBuffer.wrap(bytes, far, (at - far) % PAGE));
        got.put(ranges.get(2).getData().join()).put(ranges.get(0).getData().join());
      }
    }
    assertThat(got.flip().equals(ByteBuffer.wrap(bytes, at, length)))
        .as("%d bytes at %d", length, at)
        .isTrue();
  }

  @Test
  void onlyThePagesThatAreAskedForAreReadAndOnlyOnce() throws Exception {
    Path file = write("f", randomBytes(8 * MIB));
    assertThat(scan(file, in -> in.readFully(MIB + 5, new byte[MIB])).missBytes())
        .isEqualTo(MIB + PAGE);
    CachedScan wider = scan(file, in -> in.readFully(0, new byte[3 * MIB]));
    assertThat(wider.hitBytes()).isEqualTo(MIB + PAGE);
    assertThat(wider.missBytes()).isEqualTo(2 * MIB - PAGE);
    long before = threadBytesRead();
    assertThat(scan(file, in -> in.readFully(0, new byte[3 * MIB])).missBytes()).isZero();
    assertThat(threadBytesRead() - before).isEqualTo(3 * MIB);
  }

  @Test
  void aReadMayCrossRegionsFarIntoAFile() throws Exception {
    byte[] bytes = randomBytes(3 * MIB);
    long at = (5L << 30) - MIB - 9;
    try (var sparse = new RandomAccessFile(disk.resolve("f").toFile(), "rw")) {
      sparse.seek(at);
      sparse.write(bytes);
    }
    Reading check =
        in -> {
          in.seek(at);
          assertThat(Arrays.equals(in.readAllBytes(), bytes)).isTrue();
          assertThatThrownBy(() -> in.readFully(at + 1, new byte[bytes.length]))
              .isInstanceOf(EOFException.class);
        };
    scan(settled("f"), check);
    assertThat(scan(settled("f"), check).missBytes()).isZero();
  }

  @Test
  void aRewriteThatKeepsTheLengthAndTheTimeIsReadAnew() throws Exception {
    byte[] bytes = randomBytes(MIB);
    Path file = write("f", bytes);
    readAll(file, bytes);
    FileTime time = Files.getLastModifiedTime(disk.resolve("f"));
    bytes[MIB / 2]++;
    Files.setLastModifiedTime(Files.write(disk.resolve("f"), bytes), time);
    assertThat(readAll(file, bytes).hitBytes()).isZero();

    Files.delete(disk.resolve("f"));
    assertThatThrownBy(() -> readAll(file, bytes)).hasCauseInstanceOf(FileNotFoundException.class);
  }

  @Test
  void twoVersionsAreNeverMixed() throws Exception {
    Path file = write("f", randomBytes(MIB));
    scan(file, in -> in.read());
    assertThatThrownBy(
            () ->
                scan(
                    file,
                    in -> {
                      in.read();
                      Files.write(disk.resolve("f"), new byte[MIB]);
                      in.readFully(MIB / 2, new byte[1]);
                    }))
        .hasMessageContaining("changed while it was read");
  }

  @Test
  void aDamagedPageIsAMissAndIsReplaced() throws Exception {
    byte[] bytes = randomBytes(4 * MIB);
    Path file = write("f", bytes);
    readAll(file, bytes);
    String sample = new String(bytes, MIB, 32, ISO_8859_1);
    for (java.nio.file.Path pool : poolFiles()) {
      int at = Files.readString(pool, ISO_8859_1).indexOf(sample);
      if (at >= 0) {
        try (var out = new RandomAccessFile(pool.toFile(), "rw")) {
          out.seek(at);
          out.write(~bytes[MIB]);
        }
      }
    }
    assertThat(readAll(file, bytes).missBytes()).isEqualTo(MIB);
    readAll(file, bytes);
    assertThat(readAll(file, bytes).missBytes()).isZero();
  }

  @Test
  void aPoolThatShuffleHasFilledAndAStoreThatFailsAreMisses() throws Exception {
    byte[] bytes = randomBytes(4 * MIB);
    Path file = write("f", bytes);
    readAll(file, bytes);
    try (ObjectOutput map = store.create(Kind.MAP_OUTPUT.object(0))) {
      map.write(new byte[17 * MIB]);
      map.commit();
    }
    readAll(file, bytes);
    assertThat(readAll(file, bytes).hitBytes()).isZero();
    assertThat(store.cacheUse().get(0).evictions()).isEqualTo(2);

    cache =
        new PageCache(
            () -> {
              throw new IOException("no pool");
            },
            FrameCoding.PLAIN,
            Runnable::run);
    assertThat(readAll(file, bytes).missBytes()).isEqualTo(bytes.length);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void withAKeyThePoolHoldsNothingInTheClear(boolean encrypts) throws Exception {
    if (encrypts) {
      var coding = FrameCoding.PLAIN.encryptedWith(new SecretKeySpec(new byte[32], "AES"));
      cache = new PageCache(() -> store, coding, Runnable::run);
    }
    byte[] bytes = "a secret ".repeat(50_000).getBytes(ISO_8859_1);
    Path file = write("f", bytes);
    readAll(file, bytes);
    assertThat(readAll(file, bytes).missBytes()).isZero();
    boolean found = false;
    for (java.nio.file.Path pool : poolFiles()) {
      found |= Files.readString(pool, ISO_8859_1).contains("a secret");
    }
    assertThat(found).isEqualTo(!encrypts);
  }

  /**
   * The scan reads as Parquet does on Spark 3.5: the footer, and then a second stream in pieces.
   */
  @Test
  void aLargeScanLeavesHotFilesUnlessItWarms() throws Exception {
    byte[] bytes = randomBytes(3 * MIB);
    List<Path> files = new ArrayList<>();
    for (int number = 0; number < 20; number++) {
      Files.write(disk.resolve("f" + number), bytes);
    }
    for (int number = 0; number < 20; number++) {
      files.add(settled("f" + number));
    }
    for (Path hot : files.subList(0, 3)) {
      readAll(hot, bytes);
    }
    for (Path file : files.subList(3, 19)) {
      scan(
          file,
          in -> {
            in.readFully(bytes.length - 8, new byte[8]);
            try (FSDataInputStream again = file.getFileSystem(conf).open(file)) {
              while (again.readNBytes(700_001).length > 0) {
                assertThat(again.getPos()).isPositive();
              }
            }
          });
    }
    for (Path hot : files.subList(0, 3)) {
      assertThat(readAll(hot, bytes).missBytes()).isZero();
    }
    warms = true;
    readAll(files.get(19), bytes);
    warms = false;
    assertThat(readAll(files.get(19), bytes).missBytes()).isZero();
  }

  @Test
  void theSchemesOwnFileSystemStaysSharedAndOpen() throws IOException {
    assertThat(CachingFileSystem.settings("file", conf::get)).isEmpty();
    try (var wrapper = (CachingFileSystem) FileSystem.get(URI.create("file:/"), conf)) {
      assertThat(wrapper.getRawFileSystem()).isExactlyInstanceOf(LocalFileSystem.class);
    }
    assertThat(((CachingFileSystem) FileSystem.get(URI.create("file:/"), conf)).getRawFileSystem())
        .isSameAs(FileSystem.getLocal(new Configuration()));
  }

  private CachedScan readAll(Path file, byte[] bytes) {
    return scan(
        file,
        in -> {
          byte[] got = new byte[bytes.length];
          in.readFully(got);
          assertThat(Arrays.equals(got, bytes)).as("the same bytes").isTrue();
          assertThat(in.read()).isEqualTo(-1);
        });
  }

  private CachedScan scan(Path file, Reading reading) {
    var scan = new CachedScan(cache, "file:/table", List.of(file), warms);
    IoWork<CachedScan> work =
        () -> {
          try (FSDataInputStream in = file.getFileSystem(conf).openFile(file).build().join()) {
            reading.from(in);
          }
          return scan;
        };
    return scan.within(() -> IoWork.inFuture(work));
  }

  private Path write(String name, byte[] bytes) throws Exception {
    Files.write(disk.resolve(name), bytes);
    return settled(name);
  }

  private Path settled(String name) throws Exception {
    Path file = new Path(disk.resolve(name).toUri());
    FileVersion version = FileVersion.of(file.getFileSystem(conf).getFileStatus(file));
    Await.passing(() -> assertThat(version.hasSettled()).isTrue());
    return file;
  }

  private List<java.nio.file.Path> poolFiles() throws IOException {
    try (Stream<java.nio.file.Path> files = Files.walk(memory)) {
      return files.filter(file -> file.toString().endsWith(".pool")).toList();
    }
  }

  @SuppressWarnings("deprecation") // This is how Spark counts a task's input.
  private static long threadBytesRead() {
    return FileSystem.getAllStatistics().stream()
        .mapToLong(each -> each.getThreadStatistics().getBytesRead())
        .sum();
  }

  private static byte[] randomBytes(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }
}
