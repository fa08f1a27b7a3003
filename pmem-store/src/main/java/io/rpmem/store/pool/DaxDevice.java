package io.rpmem.store.pool;

import io.rpmem.jni.NativeException;
import io.rpmem.jni.ObjectPool;
import io.rpmem.jni.PosixFile;
import io.rpmem.jni.RawMemory;
import io.rpmem.store.media.Device;
import java.io.IOException;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A DAX device, which holds one pool of one store. Stores exclude each other with a claim that
 * lasts from inspection to clean-up. libpmemobj's own flock cannot do that: it must be free when
 * the pool is created.
 */
public final class DaxDevice implements Volume {
  /** What a device holds. */
  public enum State {
    BLANK,
    /** The pool of a store that was killed. The next store reclaims it. */
    LEFTOVER,
    IN_USE,
    FOREIGN
  }

  private static final Logger LOG = LoggerFactory.getLogger(DaxDevice.class);

  private final Device device;
  private final long bytes;
  private final long storeId;
  private final PosixFile claim;
  private long rootOffset = -1;

  private DaxDevice(Device device, long bytes, long storeId, PosixFile claim) {
    this.device = device;
    this.bytes = bytes;
    this.storeId = storeId;
    this.claim = claim;
  }

  /** Looks at a device without changing it. */
  public static State inspect(Device device) throws IOException {
    try (PosixFile claim = PosixFile.openToWrite(device.path())) {
      return claim.tryClaim() ? contents(device.path(), device.freeBytes()) : State.IN_USE;
    }
  }

  /** The command with which a user makes a device blank. */
  public static String clearCommand(Path device) {
    return "daxio --zero --len=%dM --output=%s".formatted(PoolHead.BYTES >> 20, device);
  }

  static DaxDevice take(Device device, long storeId) throws IOException {
    Path path = device.path();
    long bytes = device.freeBytes();
    if (bytes < Pool.MIN_BYTES) {
      throw new IOException(
          "%s is too small: it has %d MiB, and a pool needs %d MiB. Make a larger namespace."
              .formatted(path, bytes >> 20, Pool.MIN_BYTES >> 20));
    }
    PosixFile claim = PosixFile.openToWrite(path);
    try {
      State state = claim.tryClaim() ? contents(path, bytes) : State.IN_USE;
      if (state == State.IN_USE) {
        throw new IOException(
            path
                + " is locked by another process. List one DAX device for each executor of a host.");
      }
      if (state == State.FOREIGN) {
        throw new IOException(
            ("%s holds foreign data and was left untouched. If that data is not needed, clear it"
                    + " with: %s")
                .formatted(path, clearCommand(path)));
      }
      DaxDevice taken = new DaxDevice(device, bytes, storeId, claim);
      if (state == State.LEFTOVER) {
        taken.wipe();
        LOG.info("Reclaimed the pool of a dead store on {}", path);
      }
      return taken;
    } catch (IOException e) {
      claim.close();
      throw e;
    }
  }

  private static State contents(Path path, long bytes) throws IOException {
    try (PosixFile file = PosixFile.openToRead(path)) {
      return file.tryFlock() ? classify(PoolHead.read(file, bytes)) : State.IN_USE;
    }
  }

  static State classify(byte[] head) {
    if (PoolHead.layout(head).startsWith(PoolRoot.LAYOUT_FAMILY)) {
      return State.LEFTOVER;
    }
    return PoolHead.isBlank(head) ? State.BLANK : State.FOREIGN;
  }

  @Override
  public Device device() {
    return device;
  }

  @Override
  public long offerBytes(long wantedBytes) {
    return rootOffset < 0 ? bytes : 0;
  }

  @Override
  public PoolFile create(int number, long wholeBytes) throws IOException {
    Path path = device.path();
    PoolFile file =
        new PoolFile(ObjectPool.create(path, PoolRoot.LAYOUT, 0), path, bytes, storeId, number);
    rootOffset = file.rootOffset();
    return file;
  }

  @Override
  public void discard(PoolFile file) {
    file.close();
  }

  @Override
  public void unlink() {
    // A device has no name to remove, and libpmemobj still uses its head.
  }

  @Override
  public void close() {
    try {
      if (rootOffset >= 0) {
        wipe();
      }
    } catch (NativeException e) {
      LOG.warn("Cannot clear {}. The next store will reclaim it.", device.path(), e);
    } finally {
      claim.close();
    }
  }

  private void wipe() throws NativeException {
    long address = claim.map(bytes);
    byte[] zeros = new byte[PoolHead.BYTES];
    if (rootOffset >= 0) {
      RawMemory.put(address + rootOffset, zeros, 0, PoolRoot.BYTES);
    }
    // The signature and layout go last, so that a kill in between leaves a pool known to be ours.
    int marks = 2 * PoolHead.LAYOUT_OFFSET;
    RawMemory.put(address + marks, zeros, 0, PoolHead.BYTES - marks);
    RawMemory.put(address, zeros, 0, marks);
    PosixFile.unmap(address, bytes);
  }
}
