package io.rpmem.store.pool;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rpmem.jni.ObjectPool;
import io.rpmem.jni.PosixFile;
import io.rpmem.store.media.Device;
import io.rpmem.store.media.Medium;
import io.rpmem.store.media.MemoryHeadroom;
import io.rpmem.store.media.MemoryHeadroom.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One store's files in a directory: {@code NAME.lock} and {@code NAME.0.pool}, {@code NAME.1.pool}
 * and so on. The lock is held from before the first pool file until after the last, so files whose
 * lock is free belong to a dead store. The lock file holds the JVM's pid and its largest size.
 */
final class PoolDirectory implements Volume {
  private static final Logger LOG = LoggerFactory.getLogger(PoolDirectory.class);
  private static final Pattern LOCK_NAME = Pattern.compile("(rpmem-[\\w-]*-[0-9a-f]{16})\\.lock");
  private static final Pattern LOCK_TEXT = Pattern.compile("([0-9]{1,18}) ([0-9]{1,18})\n");
  private static final int LOCK_ATTEMPTS = 100;

  private final Device device;
  private final String name;
  private final long storeId;
  private final Jvm jvm;
  private final PosixFile lock;
  private volatile boolean hasFile;

  private PoolDirectory(Device device, String name, long storeId, Jvm jvm, PosixFile lock) {
    this.jvm = jvm;
    this.device = device;
    this.name = name;
    this.storeId = storeId;
    this.lock = lock;
  }

  static PoolDirectory take(Device device, String owner, long storeId, Jvm jvm) throws IOException {
    if (device.freeBytes() <= Pool.MIN_BYTES) {
      throw new IOException(
          "%s is too small: it has %d MiB free, and a pool needs more than %d MiB. Free some space."
              .formatted(device.path(), device.freeBytes() >> 20, Pool.MIN_BYTES >> 20));
    }
    String safeOwner = owner.replaceAll("[^\\w-]", "_");
    String stem = "rpmem-" + safeOwner.substring(0, Math.min(safeOwner.length(), 100));
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
      String name = "%s-%016x".formatted(stem, storeId + attempt);
      PosixFile lock = tryLock(device.path().resolve(name + ".lock"), jvm);
      if (lock != null) {
        return new PoolDirectory(device, name, storeId, jvm, lock);
      }
    }
    throw new IOException(device.path() + " is locked: another process takes each new lock file.");
  }

  /** Returns null if a sweep took the file between its creation and the lock. */
  private static PosixFile tryLock(Path path, Jvm jvm) throws IOException {
    PosixFile lock = PosixFile.create(path);
    boolean held = false;
    try {
      if (lock.tryFlock() && lock.hasName()) {
        String text = jvm.pid() + " " + jvm.maxBytes() + "\n";
        Files.writeString(path, text, US_ASCII, StandardOpenOption.WRITE);
        deleteAtExit(path);
        held = true;
      }
      return held ? lock : null;
    } finally {
      if (!held) {
        lock.close();
      }
    }
  }

  /** Deletes the files of this user's dead stores, and returns the JVMs of the live ones. */
  static List<Jvm> sweep(Path directory) {
    List<Jvm> live = new ArrayList<>();
    for (Path path : list(directory, "rpmem-*.lock")) {
      Matcher name = LOCK_NAME.matcher(path.getFileName().toString());
      if (!name.matches() || !Files.isRegularFile(path)) {
        continue;
      }
      try (PosixFile lock = PosixFile.openToWrite(path)) {
        if (lock.tryFlock()) {
          int files = delete(directory, name.group(1));
          if (files > 0) {
            LOG.info("Reclaimed {} pool files of the dead store {}", files, path);
          }
        } else if (lock.bytes() < 64) {
          Matcher text = LOCK_TEXT.matcher(Files.readString(path, US_ASCII));
          if (text.matches()) {
            live.add(new Jvm(Long.parseLong(text.group(1)), Long.parseLong(text.group(2))));
          }
        }
      } catch (IOException e) {
        LOG.debug("Left {} alone: it is another user's, or has just gone", path, e);
      }
    }
    return live;
  }

  @Override
  public Device device() {
    return device;
  }

  @Override
  public long offerBytes(long wantedBytes) throws IOException {
    List<Jvm> siblings = sweep(device.path());
    long room = device.freeBytes();
    if (device.medium() == Medium.TMPFS) {
      room = Math.min(room, new MemoryHeadroom(jvm).bytes(siblings));
    }
    // Half, because other stores may be growing into the same room at this moment.
    long offer = Math.min(wantedBytes, room / 2) & -Pool.FILE_ALIGNMENT_BYTES;
    return hasFile ? offer : Math.max(offer, Pool.MIN_BYTES);
  }

  @Override
  public PoolFile create(int number, long bytes) throws IOException {
    Path path = device.path().resolve(name + "." + number + ".pool");
    deleteAtExit(path);
    try {
      ObjectPool objects = ObjectPool.create(path, PoolRoot.LAYOUT, bytes);
      PoolFile file = new PoolFile(objects, path, bytes, storeId, number);
      hasFile = true;
      return file;
    } catch (IOException e) {
      PrivateFiles.delete(path);
      throw e;
    }
  }

  @Override
  public void discard(PoolFile file) {
    file.close();
    PrivateFiles.delete(file.path());
  }

  @Override
  public void unlink() {
    delete(device.path(), name);
  }

  @Override
  public void close() {
    unlink();
    lock.close();
  }

  /** Files go after the last shutdown hook, which may still run jobs, and the lock file last. */
  private static void deleteAtExit(Path path) throws IOException {
    try {
      path.toFile().deleteOnExit();
    } catch (IllegalStateException e) {
      throw new IOException("The JVM is exiting", e);
    }
  }

  private static int delete(Path directory, String name) {
    List<Path> files = list(directory, name + ".*.pool");
    files.forEach(PrivateFiles::delete);
    PrivateFiles.delete(directory.resolve(name + ".lock"));
    return files.size();
  }

  private static List<Path> list(Path directory, String glob) {
    try {
      return PrivateFiles.list(directory, glob);
    } catch (IOException e) {
      LOG.debug("Cannot list {}", directory, e);
      return List.of();
    }
  }
}
