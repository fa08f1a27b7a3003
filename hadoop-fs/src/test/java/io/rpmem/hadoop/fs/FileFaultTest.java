package io.rpmem.hadoop.fs;

import static io.rpmem.hadoop.fs.FilePool.MIB;
import static io.rpmem.hadoop.fs.TestFiles.assertHolds;
import static io.rpmem.hadoop.fs.TestFiles.bytes;
import static io.rpmem.hadoop.fs.TestFiles.names;
import static io.rpmem.hadoop.fs.TestFiles.openForWrite;
import static io.rpmem.hadoop.fs.TestFiles.read;
import static io.rpmem.hadoop.fs.TestFiles.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.client.cluster.ServerAdmin;
import io.rpmem.client.members.HostPort;
import io.rpmem.testkit.Await;
import io.rpmem.testkit.Folders;
import io.rpmem.testkit.InSharedMemory;
import io.rpmem.testkit.ServerProcess;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Servers that refuse, die, drain and change their secret, and a ZooKeeper that forgets. */
class FileFaultTest {
  private static final String QUICK = "timeout=2s";
  private static final byte[] CONTENT = bytes(1, 5 * MIB / 2);

  @TempDir(factory = InSharedMemory.class)
  java.nio.file.Path folder;

  @Test
  void aCloseNeedsEveryReplicaAndLostCopiesAreMadeAgain() throws Exception {
    try (var pool = new FilePool(folder, 3, FilePool.ACCEPT)) {
      FileSystem fs = pool.open("data");
      write(fs, "/kept", CONTENT);
      List<FSDataOutputStream> open = new ArrayList<>();
      while (open.size() < 8) {
        open.add(openForWrite(fs, "/open" + open.size(), false));
        open.get(open.size() - 1).write(CONTENT, 0, 1000);
        open.get(open.size() - 1).hflush();
      }
      FileSystem hasty = pool.open("data", QUICK);
      FSDataOutputStream doomed = openForWrite(hasty, "/kept", true);
      doomed.write(1);
      doomed.hflush();

      pool.servers.get(0).wipe();
      for (FSDataOutputStream out : open) {
        out.close();
      }
      pool.awaitBlocks("data", 2 * (3 + 8));
      pool.servers.get(1).wipe();

      assertThatThrownBy(doomed::close).hasMessageContaining("Cannot write rpmem://data/kept");
      assertThatThrownBy(() -> write(hasty, "/new", CONTENT))
          .hasMessageContaining("Only 1 of the 2 servers that fs.rpmem.replicas asks for");
      assertThat(fs.exists(new Path("/new"))).isFalse();
      assertHolds(fs, "/kept", CONTENT);
      assertHolds(fs, "/open7", Arrays.copyOf(CONTENT, 1000));
      pool.awaitBlocks("data", 3 + 8);

      pool.servers.get(2).kill();
      assertThatThrownBy(() -> read(hasty, "/kept")).hasMessageContaining("No server answers");
    }
  }

  @Tag("slow")
  @Test
  void aDrainMovesBlocksAndAZooKeeperThatHasLostItsDataCostsNone() throws Exception {
    try (var pool = new FilePool(folder, 1, FilePool.ACCEPT);
        ServerAdmin admin = FilePool.admin()) {
      try (FileSystem fs = pool.open("data", "replicas=1")) {
        write(fs, "/file", CONTENT);
      }
      HostPort first = HostPort.parse(pool.servers.get(0).address());
      assertThat(admin.drain(first, true).obstacles().toString()).contains("Add a server");
      pool.add(FilePool.ACCEPT).start();
      Await.passing(() -> assertThat(admin.status(first).underReplicatedMaps()).isZero());
      pool.servers.remove(0).wipe();

      ServerProcess server = pool.servers.get(0);
      server.kill();
      pool.zooKeeper.kill();
      Files.move(folder.resolve("zookeeper"), folder.resolve("backup"));
      pool.startAll();
      try (FileSystem empty = pool.open("data")) {
        assertThat(names(empty, "/")).isEmpty();
        Await.passing(
            () ->
                assertThat(Files.readString(server.log()))
                    .contains("does not have the tree of these blocks"));
      }

      server.kill();
      pool.zooKeeper.kill();
      Folders.delete(folder.resolve("zookeeper"));
      Files.move(folder.resolve("backup"), folder.resolve("zookeeper"));
      pool.startAll();
      assertHolds(pool.open("data"), "/file", CONTENT);
    }
  }

  @Test
  void aServerOnTmpfsTakesFilesOnlyIfItsOperatorSaysSo() throws Exception {
    try (var pool = new FilePool(folder, 1)) {
      assertThatThrownBy(() -> write(pool.open("data", "replicas=1", QUICK), "/file", CONTENT))
          .hasMessageContaining("takes no files")
          .hasMessageContaining("--client-data=accept");
    }
  }

  @Tag("slow")
  @Test
  void theTreeAdmitsOnlyTheSecretAndFollowsItsChange() throws Exception {
    var secret = Files.writeString(folder.resolve("secret"), "first\n");
    String withFirst = "secretFile=" + Files.copy(secret, folder.resolve("first"));
    String withSecond = "secretFile=" + Files.writeString(folder.resolve("second"), "second\n");
    try (var pool = new FilePool(folder, 1, FilePool.ACCEPT, "--secret-file=" + secret)) {
      assertThatThrownBy(() -> pool.open("data", withSecond))
          .hasMessageContaining("different secrets");
      try (FileSystem fs = pool.open("data", "replicas=1", withFirst)) {
        write(fs, "/file", CONTENT);
      }
      assertThatThrownBy(() -> pool.open("data")).hasMessageContaining("Set fs.rpmem.secretFile");
      var stranger = new ZooKeeper(pool.zooKeeper.address(), 10_000, event -> {});
      try {
        assertThatThrownBy(() -> stranger.getData("/rpmem/files/data/root", false, null))
            .isInstanceOf(KeeperException.NoAuthException.class);
      } finally {
        stranger.close();
      }

      // A start spares the minute in which a running server would see the change.
      for (String lines : List.of("first\nsecond\n", "second\n")) {
        pool.servers.get(0).stop();
        Files.writeString(secret, lines);
        pool.startAll();
      }

      assertHolds(pool.open("data", withSecond), "/file", CONTENT);
      assertThatThrownBy(() -> pool.open("data", withFirst))
          .hasMessageContaining("Set fs.rpmem.secretFile");
    }
  }
}
