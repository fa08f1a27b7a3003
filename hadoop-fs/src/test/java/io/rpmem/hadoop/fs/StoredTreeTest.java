package io.rpmem.hadoop.fs;

import static io.rpmem.hadoop.fs.TestFiles.assertHolds;
import static io.rpmem.hadoop.fs.TestFiles.names;
import static io.rpmem.hadoop.fs.TestFiles.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rpmem.cli.Main;
import io.rpmem.client.tree.TreeSession;
import io.rpmem.store.codec.FieldEncoder;
import io.rpmem.testkit.Child;
import io.rpmem.testkit.Folders;
import io.rpmem.testkit.InSharedMemory;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystems;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.zookeeper.CreateMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The folder of a trial in each released format must open whole. An archive is never changed. For a
 * new format, run with {@code -Drpmem.test.saveTo=FILE.zip} and add that file beside the others.
 */
class StoredTreeTest {
  @TempDir(factory = InSharedMemory.class)
  java.nio.file.Path folder;

  private interface Use {
    void run(FileSystem fs) throws Exception;
  }

  @ParameterizedTest
  @ValueSource(strings = "rpmem-fs-v1")
  void aFileSystemOfAReleasedFormatOpensWhole(String format) throws Exception {
    assumeTrue(
        System.getProperty("os.arch").equals("amd64"),
        "libpmemobj ties a pool to its architecture");
    try (var zip =
        FileSystems.newFileSystem(
            java.nio.file.Path.of(getClass().getResource("/" + format + ".zip").toURI()))) {
      Folders.copy(zip.getPath("trial"), folder.resolve("trial"));
    }

    inTrial(
        fs -> {
          check(fs);
          assertThat(fs.rename(new Path("/table"), new Path("/renamed"))).isTrue();
          assertThat(fs.delete(new Path("/renamed"), true)).isTrue();
        });
  }

  @Test
  void soDoesOneOfThisReleaseAndANewerOneIsRefused() throws Exception {
    inTrial(
        fs -> {
          write(fs, "/draft/day=1 \u00e9/part", content());
          write(fs, "/draft/_SUCCESS", new byte[0]);
          fs.rename(new Path("/draft"), new Path("/table"));
          fs.setOwner(new Path("/table/_SUCCESS"), "owner", "group");
          fs.setTimes(new Path("/table/_SUCCESS"), 12_345, -1);
        });
    String archive = System.getProperty("rpmem.test.saveTo");
    if (archive != null) {
      try (var zip =
          FileSystems.newFileSystem(java.nio.file.Path.of(archive), Map.of("create", "true"))) {
        Folders.copy(folder.resolve("trial"), zip.getPath("trial"));
      }
    }

    inTrial(
        fs -> {
          check(fs);
          MountSettings settings = MountSettings.of(fs.getUri(), fs.getConf());
          try (var session = TreeSession.open(settings.servers().toString(), settings.access())) {
            byte[] head = new FieldEncoder().putText("rpmem-fs-v9").toBytes();
            session.retry(
                calls ->
                    calls.apply(
                        List.of(
                            session.create("/rpmem/files/newer", head, CreateMode.PERSISTENT))));
          }
          assertThatThrownBy(
                  () -> FileSystem.newInstance(URI.create("rpmem://newer"), fs.getConf()))
              .hasMessageContaining("rpmem-fs-v9, of a newer release");
        });
  }

  private static void check(FileSystem fs) throws IOException {
    assertThat(names(fs, "/table")).containsExactly("_SUCCESS", "day=1 \u00e9");
    assertHolds(fs, "/table/day=1 \u00e9/part", content());
    FileStatus marker = fs.getFileStatus(new Path("/table/_SUCCESS"));
    assertThat(
            List.<Object>of(
                marker.getLen(),
                marker.getOwner(),
                marker.getGroup(),
                marker.getModificationTime(),
                marker.getPermission().toString()))
        .containsExactly(0L, "owner", "group", 12_345L, "rw-r--r--");
  }

  /** It repeats, which keeps the archive small. */
  private static byte[] content() {
    return "two blocks ".repeat(100_000).getBytes(UTF_8);
  }

  private void inTrial(Use use) throws Exception {
    try (Child trial =
        Child.java(
            folder,
            FilePool.CLASS_PATH,
            "-Dzookeeper.preAllocSize=64",
            Main.class.getName(),
            "trial",
            "--dir=" + folder.resolve("trial"),
            "--zookeeper-port=0",
            "--pool-size=16m",
            "--port=0",
            FilePool.ACCEPT)) {
      String url = trial.awaitOutput("fs.rpmem.servers=(\\S+) ");
      trial.awaitOutput("ready at");
      try (FileSystem fs =
          FileSystem.newInstance(URI.create("rpmem://stored"), FilePool.conf(url, "replicas=1"))) {
        use.run(fs);
      }
      trial.signal("TERM");
      assertThat(trial.status()).isZero();
    }
  }
}
