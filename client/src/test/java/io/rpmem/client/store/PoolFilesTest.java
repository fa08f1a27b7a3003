package io.rpmem.client.store;

import static io.rpmem.client.store.ChildStore.SHAPE;
import static io.rpmem.client.store.TestStores.MIB;
import static io.rpmem.client.store.TestStores.filesIn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rpmem.client.read.ReadPath;
import io.rpmem.format.GroupId;
import io.rpmem.jni.PosixFile;
import io.rpmem.jni.RawMemory;
import io.rpmem.store.media.Device;
import io.rpmem.testkit.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Where pools go, what they look like from outside, and what happens when space runs out. */
@Timeout(180)
class PoolFilesTest {
  @RegisterExtension final TestStores stores = new TestStores();

  @Test
  void pmempoolAcceptsAKilledStoresPoolAndFindsSlabsButNoRecords() throws Exception {
    TestStores.Settings settings = stores.onMedium();
    ChildStore child = stores.closeLater(new ChildStore(settings));
    assertThat(child.address()).isNotEmpty();
    child.kill();
    Path pool =
        TestStores.isDevice() ? settings.poolDir() : filesIn(settings.poolDir(), ".pool").get(0);

    assertThat(Child.output("pmempool", "check", "-v", pool.toString())).contains(": consistent");
    String info = Child.output("pmempool", "info", "--stats", pool.toString());
    assertThat(info).containsPattern("Layout +: rpmem-embedded-v1");
    assertThat(info)
        .containsPattern("Type number +: 3\\s")
        .doesNotContainPattern("Type number +: 2\\s");
    settings.start().close();
  }

  @Test
  void aDeviceIsBlankOnceItsStoreHasClosed() throws Exception {
    assumeTrue(TestStores.isDevice(), "It needs a DAX device, as scripts/test-rdma has");
    TestStores.Settings settings = stores.onMedium().poolBytes(1 << 30);
    EmbeddedStore store = settings.start();
    new Shape(0, 3, 2, 8, 2 * MIB, 0).write(store);
    store.close();

    long bytes = Device.daxBytes(settings.poolDir());
    try (PosixFile device = PosixFile.openToRead(settings.poolDir())) {
      long address = device.map(bytes);
      byte[] part = new byte[MIB];
      byte[] zeros = new byte[MIB];
      for (long at = 0; at < 128L * MIB; at += MIB) {
        RawMemory.get(address + at, part, 0, MIB);
        assertThat(Arrays.mismatch(part, zeros)).as("at %d", at).isEqualTo(-1);
      }
      PosixFile.unmap(address, bytes);
    }
  }

  @Test
  void mediumIsNamed() throws Exception {
    assertThat(stores.onMedium().start().medium()).isEqualTo(mediumByMountTable());
    assertThat(stores.inMemory().start().describe())
        .startsWith("medium=tmpfs, provider=" + TestStores.PROVIDER + ", path=in-place+fi_read,");
  }

  @Test
  void badPlacesAndSizesGetDistinctErrors() throws IOException {
    Path directory = stores.diskDirectory();
    Path file = Files.writeString(directory.resolve("notes"), "keep");

    assertRefused(stores.inMemory().poolDirs(directory.resolve("absent")), "does not exist");
    assertRefused(stores.inMemory().poolDirs(Path.of("/proc/self")), "read-only");
    assertRefused(stores.inMemory().poolDirs(file), "neither a directory nor a DAX device");
    assertRefused(stores.inMemory().poolBytes(MIB), "pool.size is too small");
    assertThat(file).hasContent("keep");
  }

  @Tag("heavy")
  @Test
  void poolGrowsOverTheEntriesThatThisHostHas() throws IOException {
    Path first = stores.directoryIn(TestStores.SHARED_MEMORY);
    Path second = stores.directoryIn(TestStores.SHARED_MEMORY);
    EmbeddedStore store =
        stores
            .inMemory()
            .poolDirs(first.resolve("dax9.9"), first, second)
            .poolBytes(1 << 30)
            .start();
    assertThat(filesIn(first, ".pool")).hasSize(1);
    assertThat(filesIn(second, ".pool")).isEmpty();
    Shape shape = new Shape(0, 3, 2, 16, 2 * MIB, 0);

    shape.write(store);
    assertThat(store.stats().overflowWrittenBytes()).isZero();
    assertThat(filesIn(second, ".pool")).isNotEmpty();
    for (Path file : filesIn(first, "")) {
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
          .isEqualTo("rw-------");
    }
    shape.check(stores.reader(store, ReadPath.FABRIC), store.address(), 0, 16);

    for (int again = 1; again < 10; again++) {
      store.deleteGroup(GroupId.ofShuffle(again - 1));
      shape.withId(again).write(store);
    }
    assertThat(store.stats().overflowWrittenBytes()).as("freed space is reused").isZero();
    store.close();
    assertThat(first).isEmptyDirectory();
    assertThat(second).isEmptyDirectory();
  }

  @Tag("heavy")
  @Test
  void poolOnDiskServesEveryPath() throws IOException {
    EmbeddedStore store = stores.inMemory().poolDirs(stores.diskDirectory()).mapping(true).start();
    SHAPE.write(store);
    for (ReadPath path : TestStores.READ_PATHS) {
      assertThat(SHAPE.check(stores.reader(store, path), store.address(), 0, 4)).isPositive();
    }
  }

  @Tag("heavy")
  @Test
  void poolIsRemovedWhenTheJvmExits() throws Exception {
    TestStores.Settings settings = stores.inMemory();
    ChildStore child = stores.closeLater(new ChildStore(settings));
    settings.start().close();
    assertThat(filesIn(settings.poolDir(), ".pool")).as("a live store's files").hasSize(1);

    child.exit();

    assertThat(settings.poolDir()).isEmptyDirectory();
  }

  @Tag("heavy")
  @Test
  void smallFileSystemOverflowsAndAFullDiskIsNamed() throws Exception {
    assumeTrue(
        new ProcessBuilder("unshare", "-rm", "true").start().waitFor() == 0,
        "A small file system needs a mount namespace, which this user may not make");
    TestStores.Settings settings = stores.inMemory().poolBytes(1 << 30);
    String pool = "mount -t tmpfs -o size=%s none " + settings.poolDir();
    String disk = "mount -t tmpfs -o size=2m none " + settings.overflowDirs.get(0);

    ChildStore overflowing = childAfter(pool.formatted("12m"), settings);
    SHAPE.check(stores.inMemory().mapping(true).start(), overflowing.address(), 0, 4);
    assertThat(childAfter(pool.formatted("4m"), settings).failure())
        .contains("spark.shuffle.rpmem.pool.dir", "too small");
    assertThat(childAfter(pool.formatted("12m") + " && " + disk, settings).failure())
        .contains("No space left", "spark.local.dir");
  }

  private static String mediumByMountTable() throws Exception {
    if (TestStores.isDevice()) {
      return "devdax";
    }
    String mount =
        Child.output("findmnt", "-no", "FSTYPE,OPTIONS", "-T", TestStores.POOL_DIR.toString());
    if (mount.startsWith("tmpfs")) {
      return "tmpfs";
    }
    return mount.contains("dax") ? "fsdax" : "file";
  }

  private ChildStore childAfter(String mounts, TestStores.Settings settings) throws IOException {
    return stores.closeLater(
        new ChildStore(settings, "unshare", "-rm", "sh", "-c", mounts + " && exec \"$@\"", "sh"));
  }

  private static void assertRefused(TestStores.Settings settings, String reason) {
    assertThatThrownBy(settings::start)
        .isInstanceOf(IOException.class)
        .hasMessageContainingAll("spark.shuffle.rpmem.pool.", reason);
  }
}
