package io.rpmem.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rpmem.jni.NativeLibrary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A process starts on a host that lacks something, and must say what. */
@Timeout(240)
class HostFaultTest {
  @TempDir Path folder;

  private static String failureOf(List<String> launcher, String... jvmOptions) throws IOException {
    try (PeerProcess process = new PeerProcess(launcher, jvmOptions)) {
      return process.awaitFailure();
    }
  }

  private String failureWithBroken(String library) throws IOException {
    Files.createFile(folder.resolve(library));
    return failureOf(List.of("env", "LD_LIBRARY_PATH=" + folder));
  }

  @Test
  void aBrokenLibfabricNamesThePackage() throws IOException {
    assertThat(failureWithBroken("libfabric.so.1"))
        .contains("Install libfabric1", folder.toString());
  }

  @Test
  void aBrokenLibpmemobjNamesThePackage() throws IOException {
    assertThat(failureWithBroken("libpmemobj.so.1")).contains("Install libpmemobj1");
  }

  @Test
  void anUnwritableFolderNamesTheProperty() throws IOException {
    assertThat(failureOf(List.of(), "-Drpmem.native.dir=" + folder.resolve("absent")))
        .contains(folder.resolve("absent").toString(), "-Drpmem.native.dir=DIR");
  }

  @Test
  void aLibraryOfAnotherBuildIsRefused() throws IOException {
    Path resources = Files.createDirectories(folder.resolve("io/rpmem/jni"));
    Files.writeString(resources.resolve("build-id"), "0.0.1+other");
    assertThat(failureOf(List.of(), "-Xbootclasspath/a:" + folder))
        .contains("0.0.1+other", NativeLibrary.buildId());
  }

  @Test
  void aLowMemlockLimitGivesTheLimitTheNeedAndTheFix() throws IOException {
    assumeTrue(TestFabric.select(TestFabric.PATIENT).pinsMemory(), "this provider pins no memory");
    List<String> launcher = new ArrayList<>(List.of("prlimit", "--memlock=1048576"));
    if (System.getProperty("user.name").equals("root")) {
      launcher.addAll(List.of("setpriv", "--bounding-set=-ipc_lock"));
    }
    assertThat(failureOf(launcher))
        .contains("MemlockException", "limit is 1024 KiB", "ulimit -l unlimited")
        .containsPattern("needs at least \\d+ KiB");
  }
}
