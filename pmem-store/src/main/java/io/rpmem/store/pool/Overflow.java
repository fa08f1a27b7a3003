package io.rpmem.store.pool;

import io.rpmem.jni.PosixFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps on disk what does not fit the pool. Blocks are appended to a few shared files, which have
 * no names, so the kernel reclaims them however the process ends. Thread-safe.
 */
public final class Overflow implements AutoCloseable {
  private static final long FILE_BYTES = 1L << 30;

  static final class OverflowFile {
    final PosixFile handle;
    private long endBytes;
    private int blocks;

    private OverflowFile(PosixFile handle) {
      this.handle = handle;
    }
  }

  private final List<Path> directories;
  private final OverflowFile[] appending;
  private final Set<OverflowFile> open = new HashSet<>();
  private final AtomicLong usedBytes = new AtomicLong();
  private final AtomicLong writtenBytes = new AtomicLong();
  private int turn;

  public Overflow(List<Path> directories) {
    this.directories = List.copyOf(directories);
    this.appending = new OverflowFile[directories.size()];
  }

  /** Copies memory to disk. The directories take turns, and one that fails is passed over. */
  public Block write(long address, long bytes) throws IOException {
    int first = nextTurn();
    IOException failure = null;
    for (int i = 0; i < appending.length; i++) {
      OverflowBlock block = null;
      try {
        block = reserve((first + i) % appending.length, bytes);
        block.write(address);
        writtenBytes.addAndGet(bytes);
        return block;
      } catch (IOException e) {
        failure = e;
        if (block != null) {
          block.free();
        }
      }
    }
    throw new IOException(
        ("The pool is full, and so is the disk that it overflows to, or it cannot be written (%s)."
                + " Free space in %s, add a disk to spark.local.dir, or raise"
                + " spark.shuffle.rpmem.pool.size.")
            .formatted(failure == null ? "no directory" : failure.getMessage(), directories),
        failure);
  }

  public long usedBytes() {
    return usedBytes.get();
  }

  public long writtenBytes() {
    return writtenBytes.get();
  }

  private synchronized int nextTurn() {
    turn = turn + 1 < appending.length ? turn + 1 : 0;
    return turn;
  }

  private synchronized OverflowBlock reserve(int directory, long bytes) throws IOException {
    OverflowFile file = appending[directory];
    if (file == null || file.blocks == 0 || file.endBytes >= FILE_BYTES) {
      Path path = directories.get(directory).resolve("rpmem-" + UUID.randomUUID() + ".overflow");
      file = new OverflowFile(PosixFile.create(path));
      open.add(file);
      Files.delete(path);
      appending[directory] = file;
    }
    OverflowBlock block = new OverflowBlock(this, file, file.endBytes, bytes);
    file.endBytes += bytes;
    file.blocks++;
    usedBytes.addAndGet(bytes);
    return block;
  }

  synchronized void release(OverflowFile file, long bytes) {
    usedBytes.addAndGet(-bytes);
    if (--file.blocks == 0) {
      open.remove(file);
      file.handle.close();
    }
  }

  /** No block may be used afterwards. */
  @Override
  public synchronized void close() {
    open.forEach(file -> file.handle.close());
    open.clear();
  }
}
