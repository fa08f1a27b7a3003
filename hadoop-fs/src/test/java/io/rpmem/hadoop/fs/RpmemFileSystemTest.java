package io.rpmem.hadoop.fs;

import static io.rpmem.hadoop.fs.FilePool.MIB;
import static io.rpmem.hadoop.fs.TestFiles.assertHolds;
import static io.rpmem.hadoop.fs.TestFiles.bytes;
import static io.rpmem.hadoop.fs.TestFiles.names;
import static io.rpmem.hadoop.fs.TestFiles.openForWrite;
import static io.rpmem.hadoop.fs.TestFiles.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.members.HostPort;
import io.rpmem.client.tree.FileEntry;
import io.rpmem.client.tree.TreeNodes;
import io.rpmem.client.tree.TreeSession;
import io.rpmem.store.lifetime.IoWork;
import io.rpmem.testkit.InSharedMemory;
import io.rpmem.testkit.Relay;
import io.rpmem.testkit.Service;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.zookeeper.Op;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Hadoop's contract leaves out, on a pool that stays sound. */
class RpmemFileSystemTest {
  private static final int RACERS = 6;

  private static FilePool pool;

  private interface Racer {
    boolean wins(FileSystem fs, int number) throws IOException;
  }

  @BeforeAll
  static void startThePool(@TempDir(factory = InSharedMemory.class) java.nio.file.Path folder)
      throws IOException {
    pool = new FilePool(folder, 3, FilePool.ACCEPT);
  }

  @AfterAll
  static void stopThePool() throws IOException {
    pool.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 32 << 10, MIB - 1, MIB, MIB + 1, 3 * MIB, 7 * MIB + 12_345})
  void randomWritesSeeksAndReadsGiveTheBytesThatWereWritten(int length) throws IOException {
    var random = new SplittableRandom(length);
    FileSystem fs = pool.open("bytes", "sameHostMapping=" + (length == 3 * MIB));
    byte[] expected = bytes(length, length);
    Path path = new Path("/" + length);
    try (FSDataOutputStream out =
        fs.create(path, false, 4096, (short) 1, length > 3 * MIB ? 3 * MIB + 7 : MIB)) {
      for (int at = 0, size; at < length; at += size) {
        size = Math.min(length - at, anySize(random));
        if (size == 1) {
          out.write(expected[at]);
        } else {
          out.write(expected, at, size);
        }
      }
    }
    assertHolds(fs, path.toString(), expected);
    try (FSDataInputStream in = fs.open(path)) {
      for (int step = 0; step < 100; step++) {
        if (random.nextInt(8) == 0 || in.available() == 0) {
          in.seek(random.nextInt(length + 1));
        }
        boolean positioned = random.nextInt(6) == 0;
        int from = positioned ? random.nextInt(length + 1) : (int) in.getPos();
        int size = Math.min(length - from, anySize(random));
        ByteBuffer found =
            random.nextInt(8) == 0 ? ByteBuffer.allocateDirect(size) : ByteBuffer.allocate(size);
        if (positioned) {
          in.readFully(from, found);
        } else if (size == 1) {
          found.put((byte) in.read());
        } else {
          in.read(found);
        }
        assertThat(found.flip().mismatch(ByteBuffer.wrap(expected, from, size)))
            .as("step %d", step)
            .isEqualTo(-1);
      }
    }
  }

  private static int anySize(SplittableRandom random) {
    return 1 + random.nextInt(1 << random.nextInt(22));
  }

  @Test
  void eachBlockIsOnTwoServersWhichItsLocationNamesAndADeleteFreesIt() throws Exception {
    FileSystem fs = pool.open("blocks");
    write(fs, "/a/b/file", bytes(1, 2 * MIB + 5));

    BlockLocation[] blocks =
        fs.getFileBlockLocations(new Path("/a/b/file"), MIB + 1, Long.MAX_VALUE);
    assertThat(blocks).extracting(BlockLocation::getOffset).containsExactly((long) MIB, 2L * MIB);
    assertThat(blocks).extracting(BlockLocation::getLength).containsExactly((long) MIB, 5L);
    assertThat(blocks[0].getNames())
        .hasSize(2)
        .isSubsetOf(pool.servers.stream().map(Service::address).toList());
    assertThat(pool.blocks("blocks")).isEqualTo(6);

    try (FSDataInputStream in = fs.open(new Path("/a/b/file"))) {
      fs.delete(new Path("/a"), true);
      pool.awaitBlocks("blocks", 0);
      assertThatThrownBy(in::read)
          .hasMessageContaining("was deleted or replaced while it was read");
    }
    assertThat(pool.inodes("blocks")).isOne();
  }

  @Test
  void anOverwrittenFileStaysUntilTheNewOneIsClosed() throws Exception {
    FileSystem fs = pool.open("overwrite");
    write(fs, "/file", bytes(1, 100));

    try (FSDataOutputStream out = openForWrite(fs, "/file", true)) {
      out.write(bytes(2, 2 * MIB));
      assertHolds(fs, "/file", bytes(1, 100));
    }

    assertHolds(fs, "/file", bytes(2, 2 * MIB));
    pool.awaitBlocks("overwrite", 4);
  }

  @Test
  void anOpenFileFollowsItsDirectoryKeepsItsModeAndStaysDeleted() throws Exception {
    FileSystem fs = pool.open("open");
    FSDataOutputStream moved = openForWrite(fs, "/before/file", false);
    FSDataOutputStream deleted = openForWrite(fs, "/before/deleted", false);
    moved.write(7);
    deleted.write(bytes(1, 3 * MIB));

    fs.setPermission(new Path("/before/file"), new FsPermission((short) 0600));
    assertThatThrownBy(() -> fs.rename(new Path("/before/file"), new Path("/file")))
        .hasMessageContaining("before it is closed");
    assertThat(fs.rename(new Path("/before"), new Path("/after"))).isTrue();
    fs.delete(new Path("/after/deleted"), false);
    moved.close();

    assertThatThrownBy(deleted::close).hasMessageContaining("was not stored");
    assertThatThrownBy(deleted::close).hasMessageContaining("was not stored");
    assertThat(names(fs, "/after")).containsExactly("file");
    assertThat(fs.getFileStatus(new Path("/after/file")).getPermission()).hasToString("rw-------");
    assertHolds(fs, "/after/file", new byte[] {7});
    pool.awaitBlocks("open", 2);
  }

  @Test
  void ofRacingCreatesAndRenamesExactlyOneWins() throws Exception {
    FileSystem first = pool.open("race");
    for (int round = 0; round < 4; round++) {
      String folder = "/" + round;
      int creator =
          winnerOf(
              (fs, number) -> {
                try (FSDataOutputStream out = openForWrite(fs, folder + "/deep/created", false)) {
                  out.write(number);
                  return true;
                } catch (FileAlreadyExistsException lost) {
                  return false;
                }
              });
      assertHolds(first, folder + "/deep/created", new byte[] {(byte) creator});

      int committer =
          winnerOf(
              (fs, number) -> {
                write(fs, folder + "/draft" + number, new byte[] {(byte) number});
                try {
                  FileContext.getFileContext(fs.getUri(), fs.getConf())
                      .rename(new Path(folder, "draft" + number), new Path(folder, "commit"));
                  return true;
                } catch (FileAlreadyExistsException lost) {
                  return false;
                }
              });
      assertHolds(first, folder + "/commit", new byte[] {(byte) committer});

      int mover =
          winnerOf(
              (fs, number) ->
                  fs.rename(new Path(folder, "deep"), new Path(folder, "moved" + number)));
      assertThat(names(first, folder + "/moved" + mover)).containsExactly("created");

      // If both went through, neither directory could be reached any more.
      first.mkdirs(new Path(folder, "0/in"));
      first.mkdirs(new Path(folder, "1/in"));
      winnerOf(
          (fs, number) ->
              number < 2
                  && fs.rename(
                      new Path(folder, "" + number), new Path(folder, (1 - number) + "/in/x")));
    }
    for (String folder : names(first, "/")) {
      first.delete(new Path("/" + folder), true);
    }
    assertThat(pool.inodes("race")).isOne();
  }

  /** Racers with different settings have different sessions. */
  private static int winnerOf(Racer racer) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(RACERS);
    var start = new CyclicBarrier(RACERS);
    List<Future<Boolean>> results = new ArrayList<>();
    for (int i = 0; i < RACERS; i++) {
      int number = i;
      FileSystem fs = pool.open("race", "timeout=" + (10 + number % 3));
      results.add(
          threads.submit(
              () -> {
                start.await();
                return racer.wins(fs, number);
              }));
    }
    threads.shutdown();
    List<Boolean> won = new ArrayList<>();
    for (Future<Boolean> result : results) {
      won.add(result.get());
    }
    assertThat(won).containsOnlyOnce(true);
    return won.indexOf(true);
  }

  @Test
  void aListingNeverMissesAFileThatIsBeingRenamed() throws Exception {
    FileSystem fs = pool.open("listing");
    write(fs, "/folder/0", new byte[0]);
    var renames =
        CompletableFuture.runAsync(
            () ->
                IntStream.range(0, 300)
                    .forEach(
                        i ->
                            IoWork.inFuture(
                                () ->
                                    fs.rename(
                                        new Path("/folder/" + i),
                                        new Path("/folder/" + (i + 1))))));

    while (!renames.isDone()) {
      assertThat(names(fs, "/folder")).hasSize(1);
    }

    renames.get();
    assertThat(names(fs, "/folder")).containsExactly("300");
  }

  @Test
  void aChangeWhoseReplyIsLostIsMadeOnceAndReportedAsMade() throws Exception {
    HostPort zooKeeper = HostPort.parse(pool.zooKeeper.address());
    try (var relay = new Relay(zooKeeper.host(), zooKeeper.port());
        FileSystem fs = pool.open("lost", "servers=zk://127.0.0.1:" + relay.port() + "/rpmem")) {
      fs.mkdirs(new Path("/0"));
      fs.exists(new Path("/0"));
      long before = relay.repliedBytes();
      fs.rename(new Path("/0"), new Path("/1"));

      // That is within the last long reply, which is the transaction's.
      relay.resetAfter(relay.repliedBytes() - before - 60);

      assertThat(fs.rename(new Path("/1"), new Path("/2"))).isTrue();
      assertThat(relay.hasDoneHarm()).isTrue();
      assertThat(names(fs, "/")).containsExactly("2");
    }
  }

  @Test
  void anyUnicodeNameWorksAndOnePastTheLimitsIsRefused() throws IOException {
    FileSystem fs = pool.open("Names_1");
    List<String> odd =
        Stream.of("a b+c%2F", "12:00", "\uD83D\uDE00", "tab\t", "zookeeper", "*", "x".repeat(255))
            .sorted()
            .toList();
    for (String name : odd) {
      write(fs, "/" + name, new byte[0]);
    }

    assertThat(names(pool.open("names_1"), "/")).isEqualTo(odd);
    assertThatThrownBy(() -> fs.mkdirs(new Path("/" + "\u00e9".repeat(128))))
        .hasMessageContaining("at most 255 bytes");
    assertThatThrownBy(() -> fs.mkdirs(new Path("/d".repeat(257))))
        .hasMessageContaining("at most 256 names");
    assertThat(fs.mkdirs(new Path(("/" + "\u00e9".repeat(127)).repeat(256)))).isTrue();
  }

  @Tag("slow")
  @Test
  void aFullDirectoryIsListedAndTakesNoMoreNames() throws IOException {
    FileSystem fs = pool.open("full");
    write(fs, "/outside", new byte[0]);
    fs.mkdirs(new Path("/full"));
    try (var session =
        TreeSession.open(pool.url(), MountSettings.of(fs.getUri(), fs.getConf()).access())) {
      TreeNodes nodes = TreeNodes.find(session, "full").orElseThrow();
      FileEntry full = new FileTree(nodes, file -> {}).find(fs.makeQualified(new Path("/full")));
      // Only the names matter, so they all lead to the directory itself.
      for (int first = 0; first < FileTree.MAX_NAMES; first += 2000) {
        List<Op> entries =
            IntStream.range(first, first + 2000)
                .mapToObj(i -> nodes.createEntry(full.id(), "part-%08d".formatted(i), full))
                .toList();
        assertThat(session.<Boolean>retry(calls -> calls.apply(entries))).isTrue();
      }
    }

    assertThat(fs.listStatus(new Path("/full"))).hasSize(FileTree.MAX_NAMES);
    assertThatThrownBy(() -> openForWrite(fs, "/full/more", false))
        .hasMessageContaining("at most 100000 names");
    assertThatThrownBy(() -> fs.rename(new Path("/outside"), new Path("/full")))
        .hasMessageContaining("at most 100000 names");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          servers=           | fs.rpmem.servers is not set. Set it to the servers' --zookeeper
          servers=host:7461  | fs.rpmem.servers is 'host:7461'
          Replicas=9         | fs.rpmem.replicas is '9'. Set it to a number from 1 to 8.
          timeout=soon       | fs.rpmem.timeout is 'soon'
          secretFile=/absent | Set fs.rpmem.secretFile to a UTF-8 file
          """)
  void aWrongSettingIsNamed(String setting, String message) {
    assertThatThrownBy(() -> pool.open("wrong", setting)).hasMessageContaining(message);
  }

  @Test
  void aWrongAddressIsAnErrorAndNotAnEmptyFileSystem() {
    assertThatThrownBy(
            () -> pool.open("wrong", "timeout=2s", "servers=" + pool.zooKeeper.url("/other")))
        .hasMessageContaining("correct fs.rpmem.servers");
    assertThatThrownBy(() -> pool.open("host:2181")).hasMessageContaining("names no file system");
  }

  @Test
  void hadoopsShellCopiesListsAndRemoves(@TempDir java.nio.file.Path local) throws Exception {
    Files.write(local.resolve("in"), bytes(1, 100_000));
    var shell = new FsShell(FilePool.conf(pool.url()));

    for (String command :
        List.of(
            "-mkdir -p rpmem://shell/a/b",
            "-put " + local + "/in rpmem://shell/a/b",
            "-cp -p rpmem://shell/a/b/in rpmem://shell/a/copy",
            "-mv rpmem://shell/a rpmem://shell/moved",
            "-chmod -R 700 rpmem://shell/moved",
            "-du -s rpmem://shell/m*",
            "-get rpmem://shell/moved/copy " + local + "/out",
            "-rm -r rpmem://shell/moved")) {
      assertThat(shell.run(command.split(" ", -1))).as(command).isZero();
    }

    assertThat(local.resolve("out")).hasBinaryContent(bytes(1, 100_000));
    assertThat(names(pool.open("shell"), "/")).isEmpty();
    FileSystem.get(URI.create("rpmem://shell"), shell.getConf()).close();
  }
}
