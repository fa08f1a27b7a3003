package io.rpmem.client.write;

import io.rpmem.client.cluster.Access;
import io.rpmem.jni.PosixFile;
import io.rpmem.jni.RawMemory;
import io.rpmem.store.lifetime.RefCount;
import io.rpmem.store.lifetime.Teardown;
import io.rpmem.store.media.PoolDefaults;
import io.rpmem.store.protocol.SendRange;
import io.rpmem.store.protocol.SendSource;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.IoBudget;
import io.rpmem.transport.Region;
import io.rpmem.transport.RegionServer;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Registered memory that servers pull a process's writes from, cut into slots. Thread-safe.
 *
 * <p>It can also be a file with no name, which a server on this host copies from instead. That
 * server stays the only writer of its pool, so no client can damage what is stored.
 */
public final class SendBuffer implements AutoCloseable {

  private static final int MIN_SLOTS = 8;
  private static final int MIN_SLOT_BYTES = 32 << 10;

  final int slotBytes;
  final long address;

  /** One for each card. */
  private final List<SendSource> sources = new ArrayList<>();

  private final AtomicInteger nextCard = new AtomicInteger();

  /** Whoever copies into the buffer holds this. */
  final RefCount users;

  private final Teardown teardown = new Teardown();
  private final Access access;

  final SendSlots slots;

  /** Takes less than {@code wantedBytes} where little memory may be pinned or shared. */
  public SendBuffer(Fabric fabric, long wantedBytes, boolean shared, Access access)
      throws IOException {
    long affordable = Math.min(wantedBytes, fabric.bufferBytes());
    if (shared) {
      long roomBytes = PoolDefaults.SHARED_MEMORY.toFile().getUsableSpace() / 8;
      affordable = Math.min(affordable, Math.max(IoBudget.THREAD_BUFFER_BYTES, roomBytes));
    }
    long bytes = Long.highestOneBit(Math.max(affordable, MIN_SLOTS * MIN_SLOT_BYTES));
    this.access = access;
    slotBytes = (int) Math.min(SendRange.MAX_BYTES, bytes / MIN_SLOTS);
    slots = new SendSlots((int) (bytes / slotBytes));

    UUID shareId = shared ? UUID.randomUUID() : new UUID(0, 0);
    Teardown memory = new Teardown();
    users = new RefCount(memory::close);
    teardown.addLast(users::release);
    try {
      address = shared ? mapShared(shareId, bytes, access, memory) : RawMemory.allocate(bytes);
      long start = address;
      memory.addFirst(
          shared ? () -> PosixFile.unmap(start, bytes) : () -> RawMemory.free(start, bytes));
      RegionServer regions = RegionServer.open(fabric);
      teardown.addFirst(regions::close);
      Region region = regions.register(address, bytes);
      long pid = shared ? ProcessHandle.current().pid() : 0;
      long remote = region.remoteAddress(address);
      for (int card = 0; card < fabric.cardCount(); card++) {
        sources.add(
            new SendSource(regions.peer(card), region.key(card), remote, bytes, pid, shareId));
      }
    } catch (IOException e) {
      teardown.close();
      throw e;
    }
  }

  public boolean isShared() {
    return sources.get(0).pid() != 0;
  }

  /** Through each card in turn. */
  SendSource source() {
    return sources.get(Math.floorMod(nextCard.getAndIncrement(), sources.size()));
  }

  /** Returns a slot that is charged to those servers. */
  int take(List<Long> storeIds) throws IOException {
    return take(storeIds, access.timeout().multipliedBy(2))
        .orElseThrow(
            () ->
                new IOException(
                    "The servers take writes too slowly. Add servers, or raise %s."
                        .formatted(access.names().transport().timeout())));
  }

  /** The same, or none if the time runs out. */
  OptionalInt take(List<Long> storeIds, Duration timeout) throws InterruptedIOException {
    try {
      return slots.take(storeIds, timeout);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for servers to take a write");
    }
  }

  @Override
  public void close() {
    teardown.close();
  }

  /** Writes the file out in full, because a page that tmpfs cannot back would raise SIGBUS. */
  private static long mapShared(UUID shareId, long bytes, Access access, Teardown memory)
      throws IOException {
    Path path = SendSource.sharedPath(shareId);
    long zeros = RawMemory.allocate(bytes);
    try {
      PosixFile file = PosixFile.create(path);
      memory.addLast(file::close);
      Files.delete(path);
      file.write(0, zeros, bytes);
      return file.map(bytes);
    } catch (IOException e) {
      throw new IOException(
          "Cannot put a buffer of %d MiB in /dev/shm (%s). Make room there, or set %s to false."
              .formatted(bytes >> 20, e.getMessage(), access.names().sameHostMapping()),
          e);
    } finally {
      RawMemory.free(zeros, bytes);
    }
  }
}
