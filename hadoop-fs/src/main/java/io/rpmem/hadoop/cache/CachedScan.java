package io.rpmem.hadoop.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rpmem.store.protocol.StoreAddress;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.functional.FutureIO;

/**
 * One task's scan of some files of one table. Files are cached only if they are opened {@link
 * #within} it. Thread-safe.
 *
 * <p>Each task asks the source for the status of each file, once. That is how a rewritten file and
 * a withdrawn permission are noticed.
 */
public final class CachedScan {
  /** Hadoop makes file systems by name, and can hand them nothing but text. */
  static final ThreadLocal<CachedScan> CURRENT = new ThreadLocal<>();

  /** So that many small files on an object store do not each cost a wait. */
  private static final int STATUSES_AHEAD = 16;

  final PageCache cache;
  final byte[] label;
  final boolean warms;

  private final List<Path> files;
  private final Map<Path, FutureTask<FileStatus>> statuses = new HashMap<>();
  private final Map<StoreAddress, Long> storedBytes = new HashMap<>();
  private int askedFiles;
  private Path currentPath;
  private CachedFile current;
  private FileSystem.Statistics statistics;
  private long hitBytes;
  private long missBytes;

  /**
   * @param files those that the task expects to open, in order
   * @param warms whether what it reads is to displace other data in a full cache at once
   */
  public CachedScan(PageCache cache, String table, List<Path> files, boolean warms) {
    this.cache = cache;
    this.label = table.getBytes(UTF_8);
    this.files = files.stream().distinct().toList();
    this.warms = warms;
  }

  public <T> T within(Supplier<T> work) {
    CachedScan outer = CURRENT.get();
    CURRENT.set(this);
    try {
      return work.get();
    } finally {
      CURRENT.set(outer);
    }
  }

  public synchronized long hitBytes() {
    return hitBytes;
  }

  public synchronized long missBytes() {
    return missBytes;
  }

  /** The store that has most of what was read, if any has something. */
  public synchronized Optional<StoreAddress> mainStore() {
    return storedBytes.entrySet().stream().max(Map.Entry.comparingByValue()).map(Map.Entry::getKey);
  }

  /** A reader asks for a file's status and opens it, each perhaps twice, before it goes on. */
  synchronized CachedFile file(FileSystem source, Path path, FileSystem.Statistics hitStatistics)
      throws IOException {
    statistics = hitStatistics;
    if (!path.equals(currentPath)) {
      current =
          new CachedFile(
              this, SourceFile.isNear(path) ? source.getFileStatus(path) : status(source, path));
      currentPath = path;
    }
    return current;
  }

  private FileStatus status(FileSystem source, Path path) throws IOException {
    while (statuses.size() < STATUSES_AHEAD && askedFiles < files.size()) {
      Path next = files.get(askedFiles++);
      if (next.toUri().resolve("/").equals(path.toUri().resolve("/"))) {
        statuses.put(next, new FutureTask<>(() -> source.getFileStatus(next)));
        cache.statusThreads.execute(statuses.get(next));
      }
    }
    FutureTask<FileStatus> asked = statuses.remove(path);
    if (asked == null) {
      return source.getFileStatus(path);
    }
    // This does nothing if another thread has begun it.
    asked.run();
    return FutureIO.awaitFuture(asked);
  }

  /** The source counts a miss among the thread's input bytes itself. */
  synchronized void countHit(long bytes) {
    hitBytes += bytes;
    statistics.incrementBytesRead(bytes);
  }

  synchronized void countMiss(long bytes) {
    missBytes += bytes;
  }

  synchronized void countStored(StoreAddress store, long bytes) {
    storedBytes.merge(store, bytes, Long::sum);
  }
}
