package io.rpmem.client.store;

import io.rpmem.client.read.ReadPath;
import io.rpmem.client.read.RetryPolicy;
import io.rpmem.transport.IoBudget;
import io.rpmem.transport.PortRange;
import io.rpmem.transport.SettingNames;
import io.rpmem.transport.TransportConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Starts the stores of one test and removes them after it. The system properties {@code
 * rpmem.test.provider}, {@code rpmem.test.interface} and {@code rpmem.test.poolDir} choose the
 * fabric and the medium of the store under test.
 */
public final class TestStores implements AfterEachCallback {
  public static final int MIB = 1 << 20;

  /** Those by which an embedded store is read. */
  static final List<ReadPath> READ_PATHS =
      List.of(ReadPath.IN_PLACE, ReadPath.MAPPED, ReadPath.FABRIC);

  public static final Path SHARED_MEMORY = Path.of("/dev/shm");
  public static final Path POOL_DIR = Path.of(System.getProperty("rpmem.test.poolDir", "/dev/shm"));
  public static final String PROVIDER = System.getProperty("rpmem.test.provider", "tcp");
  public static final String INTERFACE = System.getProperty("rpmem.test.interface", "");

  /** For tests that wait for a timeout. An emulated machine needs a longer one. */
  public static final Duration SHORT_TIMEOUT = Duration.ofSeconds(PROVIDER.equals("tcp") ? 2 : 8);

  private final List<AutoCloseable> opened = new ArrayList<>();
  private final List<Path> directories = new ArrayList<>();

  /** A store's settings, for a test to change. */
  final class Settings {
    List<String> poolDirs;
    long poolBytes = 32 * MIB;
    List<Path> overflowDirs;
    boolean mapping;
    Duration timeout = Duration.ofSeconds(60);
    Optional<byte[]> secret = Optional.empty();
    Runnable onPressure = () -> {};
    RetryPolicy retries = RetryPolicy.NONE;
    IoBudget budget = IoBudget.ofThisHost();
    long readBufferBytes = MIB;

    Settings(Path poolDir, Path overflowDir) {
      poolDirs = List.of(poolDir.toString());
      overflowDirs = List.of(overflowDir);
    }

    Settings poolBytes(long bytes) {
      poolBytes = bytes;
      return this;
    }

    Settings poolDirs(Path... paths) {
      poolDirs = Stream.of(paths).map(Path::toString).toList();
      return this;
    }

    Settings mapping(boolean on) {
      mapping = on;
      return this;
    }

    Settings timeout(Duration value) {
      timeout = value;
      return this;
    }

    Path poolDir() {
      return Path.of(poolDirs.get(0));
    }

    /** The store is its client's only one, so nothing is left when it is closed. */
    EmbeddedStore open() throws IOException {
      var transport =
          new TransportConfig(
              PROVIDER,
              "127.0.0.1",
              List.of(INTERFACE),
              PortRange.ANY,
              timeout,
              SettingNames.SPARK,
              budget);
      var config =
          new StoreConfig(poolDirs, poolBytes, overflowDirs, timeout, secret, "app/1 exec 0", 0);
      try (var client =
          new StoreClient(new ClientConfig(transport, mapping, readBufferBytes, retries))) {
        return client.embed(config, onPressure);
      }
    }

    EmbeddedStore start() throws IOException {
      return closeLater(open());
    }
  }

  /** A store on the medium under test. A DAX device holds one at a time. */
  Settings onMedium() throws IOException {
    return new Settings(isDevice() ? POOL_DIR : directoryIn(POOL_DIR), diskDirectory());
  }

  /** A store in a directory of its own in shared memory. */
  Settings inMemory() throws IOException {
    return new Settings(directoryIn(SHARED_MEMORY), diskDirectory());
  }

  /** A store that reads by the given path what {@code writer} holds. */
  EmbeddedStore reader(EmbeddedStore writer, ReadPath path) throws IOException {
    return path == ReadPath.IN_PLACE
        ? writer
        : inMemory().poolBytes(8 * MIB).mapping(path == ReadPath.MAPPED).start();
  }

  public static boolean isDevice() {
    return !Files.isDirectory(POOL_DIR);
  }

  public Path diskDirectory() throws IOException {
    return directoryIn(Path.of(System.getProperty("java.io.tmpdir")));
  }

  public Path directoryIn(Path parent) throws IOException {
    Path directory = Files.createTempDirectory(parent, "rpmem-test");
    directories.add(directory);
    return directory;
  }

  public <T extends AutoCloseable> T closeLater(T resource) {
    opened.add(0, resource);
    return resource;
  }

  public static List<Path> filesIn(Path directory, String suffix) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.filter(file -> file.toString().endsWith(suffix)).sorted().toList();
    }
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    for (AutoCloseable resource : opened) {
      resource.close();
    }
    for (Path directory : directories) {
      try (Stream<Path> files = Files.walk(directory)) {
        for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(file);
        }
      }
    }
  }
}
