package io.rpmem.store.pool;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.rpmem.jni.ObjectPool;
import io.rpmem.store.lifetime.IoWork;
import io.rpmem.store.lifetime.StoreThreads;
import io.rpmem.store.media.Device;
import io.rpmem.store.media.Medium;
import io.rpmem.store.media.PoolDefaults;
import io.rpmem.transport.MemlockException;
import io.rpmem.transport.RegionServer;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A pool that ends with its process. It starts with one small file and adds more in the background,
 * before writers need them. A file is fully allocated before it is mapped, so a lack of space or
 * memory stops growth and never raises SIGBUS. It has one tenant, so whole files are registered.
 * Thread-safe.
 */
public final class EmbeddedPool extends Pool {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedPool.class);

  private static final long FIRST_FILE_BYTES = 64L << 20;
  private static final long FULL_FILE_BYTES = 256L << 20;
  private static final int SLABS_IN_A_FILE = 16;
  private static final long MIN_SLAB_BYTES = 4 << 20;
  private static final long RETRY_NANOS = SECONDS.toNanos(2);

  private final PoolConfig config;
  private final List<Volume> volumes;

  private final RegionServer regions;

  private final ExecutorService grower;
  private final PoolSweeper sweeper;

  /** Held while files are added, so that none is added after {@link #close}. */
  private final Object volumeLock = new Object();

  // Guarded by that lock.
  private int nextNumber;
  private int steps;

  private volatile long lastStepBytes;

  private volatile boolean registers;
  private volatile boolean growing;

  private long retryAtNanos = System.nanoTime();
  private long growthDeadlineNanos;
  private volatile String growthFailure;

  private EmbeddedPool(
      PoolConfig config, List<Volume> volumes, long limitBytes, RegionServer regions) {
    super(devicesOf(volumes), config.storeId(), limitBytes, config.settings());
    this.config = config;
    this.volumes = volumes;
    this.regions = regions;
    this.grower = StoreThreads.start("rpmem-pool-grower", config.threads());
    this.sweeper = PoolSweeper.start(config.entries(), config.localDirs());
    afterUnmapping(() -> volumes.forEach(Volume::close));
  }

  /**
   * Creates the first file.
   *
   * @param regions what the files are registered with; it must close before the pool does
   * @param pinsMemory whether registering pins pages, which not every medium allows
   */
  public static EmbeddedPool open(PoolConfig config, RegionServer regions, boolean pinsMemory)
      throws IOException {
    checkSize(config);
    Map<Path, IOException> failures = new LinkedHashMap<>();
    while (true) {
      List<Volume> volumes = new VolumeSelector(config, failures).take();
      EmbeddedPool pool;
      try {
        pool = new EmbeddedPool(config, volumes, limitBytes(config, volumes), regions);
      } catch (IOException e) {
        volumes.forEach(Volume::close);
        throw e;
      }
      try {
        pool.start(pinsMemory);
        return pool;
      } catch (MemlockException e) {
        pool.close();
        throw e;
      } catch (IOException e) {
        pool.close();
        var failure =
            new IOException(
                "Cannot create the pool: %s. Set %s to another place."
                    .formatted(e.getMessage(), config.settings().place()),
                e);
        if (config.entries().isEmpty()) {
          throw failure;
        }
        volumes.forEach(volume -> failures.put(volume.device().path(), failure));
      }
    }
  }

  private void start(boolean pinsMemory) throws IOException {
    registers = !pinsMemory || medium().isPinnable();
    populate(addFiles());
  }

  private static void checkSize(PoolConfig config) throws IOException {
    if (config.bytes() != 0 && config.bytes() < MIN_BYTES) {
      throw new IOException(
          "%s is too small: %d bytes. Set it to %dm or more."
              .formatted(config.settings().size(), config.bytes(), MIN_BYTES >> 20));
    }
  }

  private static long limitBytes(PoolConfig config, List<Volume> volumes) throws IOException {
    List<Device> devices = devicesOf(volumes);
    if (config.bytes() == 0) {
      return PoolDefaults.bytes(devices, config.promisedBytes());
    }
    if (devices.get(0).medium() != Medium.DEVDAX) {
      return config.bytes();
    }
    long deviceBytes = 0;
    for (Device device : devices) {
      deviceBytes += device.freeBytes();
    }
    return Math.min(config.bytes(), deviceBytes);
  }

  private static List<Device> devicesOf(List<Volume> volumes) {
    return volumes.stream().map(Volume::device).toList();
  }

  /** Whether peers read the pool itself, rather than staged copies. */
  public boolean isRegistered() {
    return registers;
  }

  @Override
  public String whyFull() {
    String failure = growthFailure;
    return failure == null
        ? "it has reached its %d MiB. Raise %s".formatted(limitBytes() >> 20, settings().size())
        : "it cannot grow past %d MiB: %s".formatted(fileBytes() >> 20, failure);
  }

  @Override
  public PoolBlock newSlab(long keptBytes) throws IOException {
    while (true) {
      int filesSeen = files.size();
      for (PoolFile file : files) {
        PoolBlock slab = cutSlab(file);
        if (slab != null) {
          growAhead();
          return slab;
        }
      }
      if (!awaitFile(filesSeen)) {
        return null;
      }
    }
  }

  /** Returns a slab of at least that size from the first file, or null. */
  public PoolBlock newSlabOf(long bytes) throws IOException {
    return cutSlab(files.get(0), bytes);
  }

  /** Stops growth too. Call before the region server closes. */
  @Override
  public void stop() {
    synchronized (volumeLock) {
      super.stop();
    }
    grower.shutdown();
    sweeper.close();
    synchronized (this) {
      notifyAll();
    }
  }

  /** Deletes the files at once. */
  @Override
  public void close() {
    stop();
    volumes.forEach(Volume::unlink);
    super.close();
  }

  /** A file's last slab takes all that is left, so that even the smallest pool is of use. */
  private PoolBlock cutSlab(PoolFile file) throws IOException {
    long room = file.spareBytes();
    // Only a DAX device can be larger than the limit.
    if (medium() == Medium.DEVDAX) {
      room = Math.min(room, limitBytes() - allocatedBytes());
    }
    long usual =
        Math.max(
            MIN_SLAB_BYTES,
            Math.min(MAX_SLAB_BYTES, Math.min(file.bytes(), limitBytes()) / SLABS_IN_A_FILE));
    long bytes = (room < 2 * usual ? room : usual) & -PoolFile.CHUNK_BYTES;
    PoolBlock slab = null;
    for (; slab == null && bytes > PoolFile.LARGE_BYTES; bytes -= PoolFile.CHUNK_BYTES) {
      slab = cutSlab(file, bytes - ObjectPool.OBJECT_HEADER_BYTES);
    }
    return slab;
  }

  private long fileBytes() {
    return files.stream().mapToLong(PoolFile::bytes).sum();
  }

  /** Files double in size. Those of a very large pool are larger, so that they stay few. */
  private long nextFileBytes() {
    long held = fileBytes();
    long size = Math.max(FIRST_FILE_BYTES, Math.min(held, Math.max(FULL_FILE_BYTES, held / 16)));
    long left = limitBytes() - held;
    return (left - size < MIN_BYTES ? left : size) & -FILE_ALIGNMENT_BYTES;
  }

  /** One thread allocates only a few GB/s. A step at most doubles the pool. */
  private long nextFileCount(long eachBytes) {
    long held = fileBytes();
    long fitting = Math.min(held, limitBytes() - held) / eachBytes;
    return medium() == Medium.DEVDAX ? 1 : Math.max(1, Math.min(config.threads(), fitting));
  }

  private void growAhead() {
    if (spareBytes() < lastStepBytes / 2) {
      startGrowing();
    }
  }

  private synchronized void startGrowing() {
    if (!growing && System.nanoTime() - retryAtNanos >= 0 && nextFileBytes() >= MIN_BYTES) {
      growing = true;
      growthDeadlineNanos = System.nanoTime() + config.timeout().toNanos();
      grower.execute(holding(this::grow));
    }
  }

  private synchronized boolean awaitFile(int filesSeen) throws InterruptedIOException {
    try {
      while (files.size() == filesSeen && !isClosed()) {
        // Each time, because the growth that was under way may have added a file already seen.
        startGrowing();
        long leftNanos = growthDeadlineNanos - System.nanoTime();
        if (!growing || leftNanos <= 0) {
          break;
        }
        NANOSECONDS.timedWait(this, leftNanos);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while the pool was growing");
    }
    return files.size() > filesSeen;
  }

  private void grow() {
    List<PoolFile> added = List.of();
    try {
      added = addFiles();
      growthFailure = null;
    } catch (IOException e) {
      growthFailure = e.getMessage();
      LOG.debug("The pool cannot grow", e);
    } finally {
      synchronized (this) {
        growing = false;
        retryAtNanos = System.nanoTime() + (added.isEmpty() ? RETRY_NANOS : 0);
        notifyAll();
      }
    }
    populate(added);
  }

  /** Writers may already use the files, and the next ones matter more. */
  private void populate(List<PoolFile> added) {
    if (medium().isWorthPopulating()) {
      for (PoolFile file : added) {
        grower.execute(holding(() -> file.populate(() -> !isClosed() && !growing)));
      }
    }
  }

  /** Returns at least one. */
  private List<PoolFile> addFiles() throws IOException {
    synchronized (volumeLock) {
      IOException failure =
          new IOException(
              medium() == Medium.TMPFS
                  ? place()
                      + " or the memory of the host or container is running out. Enlarge it, or"
                      + " raise "
                      + settings().memory()
                  : place() + " is running out of space. Add to " + settings().place());
      for (Volume volume : isClosed() ? List.<Volume>of() : nearestInTurn()) {
        try {
          long wanted = nextFileBytes();
          long count = nextFileCount(wanted);
          long offer = volume.offerBytes(wanted * count);
          if (offer >= MIN_BYTES) {
            return count > 1 && offer >= wanted
                ? addFiles(volume, offer / wanted, wanted)
                : addFiles(volume, 1, offer);
          }
        } catch (IOException e) {
          failure = e;
        }
      }
      throw failure;
    }
  }

  /** Creates them side by side, and throws only if none can be added. */
  private List<PoolFile> addFiles(Volume volume, long count, long bytes) throws IOException {
    List<CompletableFuture<PoolFile>> creations = new ArrayList<>();
    while (creations.size() < count) {
      int number = nextNumber++;
      Executor thread = creations.size() < count - 1 ? grower : Runnable::run;
      creations.add(
          CompletableFuture.supplyAsync(
              () -> IoWork.inFuture(() -> volume.create(number, bytes)), thread));
    }
    List<PoolFile> added = new ArrayList<>();
    IOException failure = null;
    for (CompletableFuture<PoolFile> creation : creations) {
      try {
        added.add(register(volume, RpcConnection.await(creation)));
      } catch (IOException e) {
        failure = e;
      }
    }
    if (added.isEmpty()) {
      throw failure;
    }
    steps++;
    lastStepBytes = bytes * added.size();
    files.addAll(added);
    return added;
  }

  private List<Volume> nearestInTurn() {
    List<Volume> order = new ArrayList<>(volumes);
    Collections.rotate(order, -steps);
    order.sort(
        Comparator.comparingInt(v -> VolumeSelector.distance(v.device(), config.numaNode())));
    return order;
  }

  private PoolFile register(Volume volume, PoolFile file) throws MemlockException {
    try {
      if (registers) {
        file.register(regions);
      }
    } catch (MemlockException e) {
      volume.discard(file);
      throw e;
    } catch (IOException e) {
      registers = false;
      LOG.warn("Peers will read staged copies of {}: {}", file.path(), e.getMessage());
    }
    return file;
  }
}
