package io.rpmem.hadoop.cache;

import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FilterFileSystem;
import org.apache.hadoop.fs.FutureDataInputStreamBuilder;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.impl.FutureDataInputStreamBuilderImpl;

/**
 * Stands in for a scheme's own file system in the configuration of one scan. Hadoop makes one for
 * each call, and outside a {@link CachedScan} it only passes calls on. Thread-safe.
 */
public final class CachingFileSystem extends FilterFileSystem {
  /** Comes before the keys that hold what the replaced settings were. */
  private static final String EARLIER = "fs.rpmem.cache.earlier.";

  private boolean ownsSource;

  /** For Hadoop. */
  public CachingFileSystem() {}

  /** The settings that put this in place, given a way to look up those that hold now. */
  public static Map<String, String> settings(String scheme, UnaryOperator<String> current) {
    String implementation = keys(scheme).get(0);
    String unshared = keys(scheme).get(1);
    if (CachingFileSystem.class.getName().equals(current.apply(implementation))) {
      return Map.of();
    }
    return Map.of(
        implementation,
        CachingFileSystem.class.getName(),
        unshared,
        "true",
        EARLIER + implementation,
        Objects.toString(current.apply(implementation), ""),
        EARLIER + unshared,
        Objects.toString(current.apply(unshared), ""));
  }

  private static List<String> keys(String scheme) {
    return List.of("fs." + scheme + ".impl", "fs." + scheme + ".impl.disable.cache");
  }

  @Override
  public void initialize(URI name, Configuration conf) throws IOException {
    Configuration earlier = new Configuration(conf);
    for (String key : keys(name.getScheme())) {
      String value = conf.get(EARLIER + key, "");
      if (value.isEmpty()) {
        earlier.unset(key);
      } else {
        earlier.set(key, value);
      }
    }
    fs = FileSystem.get(name, earlier);
    ownsSource = earlier.getBoolean(keys(name.getScheme()).get(1), false);
    super.initialize(name, conf);
  }

  @Override
  public String getScheme() {
    return getUri().getScheme();
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    CachedScan scan = CachedScan.CURRENT.get();
    return scan == null ? fs.getFileStatus(path) : file(scan, path).status;
  }

  @Override
  public FSDataInputStream open(Path path, int bufferBytes) throws IOException {
    CachedScan scan = CachedScan.CURRENT.get();
    CachedFile file = scan == null ? null : file(scan, path);
    return file == null || !file.status.isFile()
        ? fs.open(path, bufferBytes)
        : new FSDataInputStream(new CachingInputStream(file, new SourceFile(fs, file.status)));
  }

  /** A status that the caller gives may be old, so it is not used. */
  @Override
  public FutureDataInputStreamBuilder openFile(Path path) throws IOException {
    if (CachedScan.CURRENT.get() == null) {
      return fs.openFile(path);
    }
    return new FutureDataInputStreamBuilderImpl(this, path) {
      @Override
      public CompletableFuture<FSDataInputStream> build() throws IOException {
        return CompletableFuture.completedFuture(open(path));
      }
    };
  }

  private CachedFile file(CachedScan scan, Path path) throws IOException {
    return scan.file(fs, fs.makeQualified(path), statistics);
  }

  /** Others use the source too, unless its own sharing was turned off. */
  @Override
  public void close() throws IOException {
    if (ownsSource) {
      fs.close();
    }
  }
}
