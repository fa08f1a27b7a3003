package io.rpmem.hadoop.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rpmem.client.read.Fetch;
import io.rpmem.client.read.RangeStore;
import io.rpmem.client.read.ReadContext;
import io.rpmem.client.read.Source;
import io.rpmem.client.read.StoreStats;
import io.rpmem.client.store.MeteredStore;
import io.rpmem.client.write.ObjectWriter;
import io.rpmem.format.GroupId;
import io.rpmem.format.ObjectId;
import io.rpmem.hadoop.RandomAccess;
import io.rpmem.store.lifetime.IoWork;
import io.rpmem.store.lifetime.StoreThreads;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps each object in the file {@code FOLDER/KIND-GROUP/NUMBER}. Any process with the same folder
 * finds it. The file system is called on this store's own threads, which also keeps the bytes out
 * of a Spark task's input and output. Thread-safe.
 */
public final class HadoopStore implements MeteredStore, RangeStore {
  private static final Logger LOG = LoggerFactory.getLogger(HadoopStore.class);

  /** Reading past a gap of this size costs less than another request. */
  private static final int MAX_GAP_BYTES = 128 << 10;

  private static final int MAX_SPAN_BYTES = 4 << 20;
  private static final long MAX_FOOTERS_BYTES = Runtime.getRuntime().maxMemory() / 64;

  /** Of the heap, for a footer's objects and its file's status. */
  private static final int FOOTER_OVERHEAD_BYTES = 1 << 10;

  /**
   * What a store may use.
   *
   * @param bufferBytes of the heap, for each writer and for each fetch
   */
  public record Budget(int threads, int bufferBytes) {}

  private final FileSystem fs;
  private final Path folder;
  private final String setting;
  private final int bufferBytes;
  private final ThreadPoolExecutor threads;
  private final ReadContext reads = ReadContext.withoutFabric();

  // Guarded by this. In the order of their last use.
  private final Map<ObjectId, ObjectFooter> footers = new LinkedHashMap<>(16, 0.75f, true);
  private long footersBytes;

  /**
   * Takes over the file system, and closes it in the end.
   *
   * @param setting what errors call the folder
   */
  public HadoopStore(FileSystem fs, Path folder, String setting, Budget budget) {
    this.fs = fs;
    this.folder = fs.makeQualified(folder);
    this.setting = setting;
    this.bufferBytes = budget.bufferBytes;
    this.threads = StoreThreads.start("rpmem-file-io", budget.threads);
  }

  @Override
  public ObjectWriter create(ObjectId id, int partitions) {
    return new ObjectWriter(
        new FileSink(this, id, bufferBytes),
        id.salt(),
        partitions,
        () -> {},
        () -> pathOf(id.groupId()).toString());
  }

  @Override
  public Fetch fetch(Fetch.Query query) {
    return Fetch.fromRanges(query, reads, this);
  }

  @Override
  public CompletableFuture<long[]> locate(ObjectId id, int startPartition, int endPartition) {
    return submit(() -> footer(id).ranges(startPartition, endPartition));
  }

  @Override
  public CompletableFuture<?> read(ObjectId id, long[] ranges, byte[] target) {
    return submit(
        () -> {
          try (FSDataInputStream in = RandomAccess.open(fs, footer(id).status)) {
            readMerged(in, ranges, target);
          }
          return null;
        });
  }

  /** Ranges that lie close together are read in one request. */
  private static void readMerged(FSDataInputStream in, long[] ranges, byte[] target)
      throws IOException {
    for (int first = 0, filled = 0; first < ranges.length; ) {
      int end = first + 2;
      while (end < ranges.length
          && ranges[end] - ranges[end - 1] <= MAX_GAP_BYTES
          && ranges[end + 1] - ranges[first] <= MAX_SPAN_BYTES) {
        end += 2;
      }
      long start = ranges[first];
      int spanBytes = (int) (ranges[end - 1] - start);
      // The gaps are closed in place, if the target has room for them meanwhile.
      byte[] span = spanBytes <= target.length - filled ? target : new byte[spanBytes];
      int base = spanBytes <= target.length - filled ? filled : 0;
      in.readFully(start, span, base, spanBytes);
      for (; first < end; first += 2) {
        int bytes = (int) (ranges[first + 1] - ranges[first]);
        System.arraycopy(span, base + (int) (ranges[first] - start), target, filled, bytes);
        filled += bytes;
      }
    }
  }

  @Override
  public int readAheadBytes() {
    return bufferBytes;
  }

  /** It also names files that are still being written. */
  @Override
  public List<Source> list(GroupId group) throws IOException {
    try {
      long[] numbers =
          Stream.of(fs.listStatus(pathOf(group)))
              .mapToLong(file -> Long.parseLong(file.getPath().getName()))
              .sorted()
              .toArray();
      return numbers.length == 0
          ? List.of()
          : List.of(new Source(pathOf(group).toString(), numbers));
    } catch (FileNotFoundException noObject) {
      return List.of();
    }
  }

  @Override
  public void delete(ObjectId id) {
    inBackground(id, () -> deleteFile(id));
  }

  /** It waits, because Spark may write to the same group again. */
  @Override
  public void deleteGroup(GroupId group) {
    deleteFolder(pathOf(group));
  }

  /** Deletes every object, and the folder. */
  public void deleteAll() {
    deleteFolder(folder);
  }

  private void deleteFolder(Path path) {
    try {
      fs.delete(path, true);
    } catch (IOException e) {
      LOG.warn("Cannot delete {}: {}", path, e.toString());
    }
  }

  /** It has no pool. */
  @Override
  public StoreStats stats() {
    return new StoreStats(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  }

  @Override
  public String describe() {
    return "medium=%s, provider=%s, path=ranged-reads, store=filesystem, dir=%s"
        .formatted(medium(), provider(), folder);
  }

  @Override
  public String medium() {
    return folder.toUri().getScheme();
  }

  @Override
  public String provider() {
    return "hadoop";
  }

  @Override
  public boolean bytesAreCostly() {
    return true;
  }

  /** The files stay. */
  @Override
  public void close() {
    reads.close();
    // Requests that are queued fail, and then the threads end.
    threads.setKeepAliveTime(1, MILLISECONDS);
    threads.allowCoreThreadTimeOut(true);
    try {
      fs.close();
    } catch (IOException e) {
      LOG.warn("Cannot close the file system of {}: {}", folder, e.toString());
    }
  }

  <T> CompletableFuture<T> submit(IoWork<T> work) {
    IoWork<T> unlessClosed =
        () -> {
          if (reads.isClosed()) {
            throw new IOException("The store has been closed");
          }
          return work.run();
        };
    return CompletableFuture.supplyAsync(() -> IoWork.inFuture(unlessClosed), threads);
  }

  /** For a clean-up. What it leaves goes with the group. */
  void inBackground(ObjectId id, IoWork<?> work) {
    var unused =
        submit(work)
            .exceptionally(
                failure -> {
                  LOG.debug("Cannot clean up {}", id, failure);
                  return null;
                });
  }

  /** Overwriting spares an object store a request: an id is never used twice. */
  FSDataOutputStream createFile(ObjectId id) throws IOException {
    Path path = pathOf(id);
    return fs.create(
        path,
        /* overwrite= */ true,
        64 << 10,
        fs.getDefaultReplication(path),
        fs.getDefaultBlockSize(path));
  }

  boolean deleteFile(ObjectId id) throws IOException {
    synchronized (this) {
      footersBytes -= costOf(footers.remove(id));
    }
    return fs.delete(pathOf(id), false);
  }

  IOException cannotWrite(ObjectId id, IOException cause) {
    return new IOException(
        "Cannot write %s to %s (%s). Make room or grant access there, or change %s."
            .formatted(id, pathOf(id), cause.getMessage(), setting),
        cause);
  }

  private Path pathOf(GroupId group) {
    return new Path(folder, group.kind().name().toLowerCase(Locale.ROOT) + "-" + group.group());
  }

  private Path pathOf(ObjectId id) {
    return new Path(pathOf(id.groupId()), Long.toString(id.number()));
  }

  private ObjectFooter footer(ObjectId id) throws IOException {
    synchronized (this) {
      ObjectFooter known = footers.get(id);
      if (known != null) {
        return known;
      }
    }
    FileStatus status = fs.getFileStatus(pathOf(id));
    try (FSDataInputStream in = RandomAccess.open(fs, status)) {
      ObjectFooter footer = ObjectFooter.read(id, status, in);
      keep(id, footer);
      return footer;
    }
  }

  private synchronized void keep(ObjectId id, ObjectFooter footer) {
    footersBytes += costOf(footer) - costOf(footers.put(id, footer));
    for (Iterator<ObjectFooter> oldest = footers.values().iterator();
        footersBytes > MAX_FOOTERS_BYTES; ) {
      footersBytes -= costOf(oldest.next());
      oldest.remove();
    }
  }

  private static long costOf(ObjectFooter footer) {
    return footer == null ? 0 : FOOTER_OVERHEAD_BYTES + footer.bytes;
  }
}
