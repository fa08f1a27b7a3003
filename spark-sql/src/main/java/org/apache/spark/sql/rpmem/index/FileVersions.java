package org.apache.spark.sql.rpmem.index;

import io.rpmem.hadoop.cache.FileVersion;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.functional.FutureIO;
import org.apache.spark.util.ThreadUtils;

/** Asks a table's file system for its files' versions now. Spark's own listing may be old. */
final class FileVersions {
  private static final int THREADS = 16;

  private FileVersions() {}

  /** Lists each of the files' folders once. A file that is gone is left out. */
  static Map<Path, FileVersion> of(Collection<Path> files, Configuration conf) throws IOException {
    Set<Path> wanted = new HashSet<>(files);
    Map<Path, FileVersion> versions = new ConcurrentHashMap<>();
    ExecutorService threads = ThreadUtils.newDaemonFixedThreadPool(THREADS, "rpmem-index-listing");
    try {
      List<Future<?>> listings = new ArrayList<>();
      for (Path folder : files.stream().map(Path::getParent).distinct().toList()) {
        // On this thread, which acts for the query's user.
        FileSystem fs = folder.getFileSystem(conf);
        listings.add(threads.submit(() -> list(fs, folder, wanted, versions)));
      }
      for (Future<?> listing : listings) {
        FutureIO.awaitFuture(listing);
      }
    } finally {
      threads.shutdownNow();
    }
    return versions;
  }

  private static Void list(
      FileSystem fs, Path folder, Set<Path> wanted, Map<Path, FileVersion> into)
      throws IOException {
    try {
      for (FileStatus file : fs.listStatus(folder)) {
        if (wanted.contains(file.getPath())) {
          into.put(file.getPath(), FileVersion.of(file));
        }
      }
    } catch (FileNotFoundException beingDeleted) {
      // What is left of the folder counts as changed.
    }
    return null;
  }
}
