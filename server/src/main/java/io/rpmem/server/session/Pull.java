package io.rpmem.server.session;

import io.rpmem.jni.PosixFile;
import io.rpmem.store.catalog.SlabWriter;
import io.rpmem.store.protocol.SendRange;
import io.rpmem.store.protocol.SendSource;
import io.rpmem.store.slab.SlabBlock;
import io.rpmem.transport.Extents;
import io.rpmem.transport.ReadStream;
import io.rpmem.transport.RingGroup;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Brings some ranges of a client's send buffer into an object. It reads the buffer's file if there
 * is one. Otherwise it reads over the fabric: into slabs if it has reserved any, and else through a
 * ring. Its calls come one after the other, on any thread.
 */
final class Pull {
  final long bytes;
  private final SendSource source;
  private final Deque<SendRange> ranges;
  private final Deque<SlabBlock> reserved = new ArrayDeque<>();
  private final List<CompletableFuture<Void>> reads = new ArrayList<>();

  /** How much of the first range has been taken. */
  private long taken;

  Pull(SendSource source, List<SendRange> ranges) {
    this.source = source;
    this.ranges = new ArrayDeque<>(ranges);
    this.bytes = ranges.stream().mapToLong(SendRange::bytes).sum();
  }

  /** May wait for a new slab. False if the bytes have to go through a ring. */
  boolean reserve(SlabWriter writer) throws IOException {
    return reserved.addAll(writer.reserve(bytes));
  }

  void startIntoSlabs(RingGroup rings) {
    for (SlabBlock block : reserved) {
      reads.add(rings.readInto(source.peer(), nextExtents(block.bytes()), block.address()));
    }
  }

  /** Ends when no read touches the reserved blocks any more, even if one has failed. */
  CompletableFuture<Void> landed() {
    return CompletableFuture.allOf(reads.toArray(CompletableFuture<?>[]::new));
  }

  void startIntoRing(ReadStream stream) {
    for (SendRange range : ranges) {
      stream.add(
          source.peer(), source.key(), source.remoteAddress() + range.offset(), range.bytes());
    }
    stream.flush();
  }

  /** Call when the reads into slabs have landed, or those into the ring have started. */
  void appendFrom(ReadStream stream, SlabWriter writer) throws IOException {
    if (reserved.isEmpty()) {
      writer.append(stream::readFully, bytes);
    }
    while (!reserved.isEmpty()) {
      writer.append(reserved.removeFirst());
    }
  }

  void appendFrom(PosixFile shared, SlabWriter writer) throws IOException {
    for (SendRange range : ranges) {
      long shift = range.offset() - writer.position();
      writer.append(
          (address, part) -> shared.read(writer.position() + shift, address, part), range.bytes());
    }
  }

  /** Frees the blocks that were not appended. Call when no read touches them. */
  void close() {
    reserved.forEach(SlabBlock::free);
  }

  private Extents nextExtents(long wantedBytes) {
    Extents extents = new Extents();
    for (long left = wantedBytes; left > 0; ) {
      SendRange range = ranges.getFirst();
      long part = Math.min(left, range.bytes() - taken);
      extents.add(source.key(), source.remoteAddress() + range.offset() + taken, part);
      left -= part;
      taken += part;
      if (taken == range.bytes()) {
        ranges.removeFirst();
        taken = 0;
      }
    }
    return extents;
  }
}
