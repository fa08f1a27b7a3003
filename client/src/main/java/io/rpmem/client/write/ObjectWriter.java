package io.rpmem.client.write;

import io.rpmem.format.frame.FrameSink;
import io.rpmem.format.index.ObjectSink;
import io.rpmem.format.index.RunIndex;
import io.rpmem.format.index.RunIndex.Run;
import io.rpmem.format.index.RunTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;

/**
 * Writes one object: any number of runs, each made of segments in order of partition and followed
 * by its index. Readers see all of it after {@link #commit}, and none of it before. One thread.
 */
public final class ObjectWriter implements FrameSink, AutoCloseable {
  private enum State {
    BETWEEN_RUNS,
    IN_RUN,
    /** A call that did not return left the object incomplete. */
    FAILED,
    CLOSED
  }

  private final ObjectSink sink;
  private final int salt;
  private final int partitions;
  private final Runnable onRun;
  private final Supplier<String> address;
  private final RunIndex.Writer index = new RunIndex.Writer();
  private final List<Run> runs = new ArrayList<>();
  private State state = State.BETWEEN_RUNS;
  private int nextPartition;
  private long runStart;
  private long segmentStart;

  public ObjectWriter(
      ObjectSink sink, int salt, int partitions, Runnable onRun, Supplier<String> address) {
    this.sink = sink;
    this.salt = salt;
    this.address = address;
    this.partitions = partitions;
    this.onRun = onRun;
  }

  /** Starts a run of at most {@code maxBytes}, up to 2 GiB. What it does not use costs nothing. */
  @Override
  public void beginRun(long maxBytes) throws IOException {
    require(State.BETWEEN_RUNS);
    if (maxBytes < 0 || maxBytes > RunIndex.MAX_RUN_BYTES) {
      throw new IOException("A run holds from 0 bytes to 2 GiB, not " + maxBytes);
    }
    onRun.run();
    runStart = sink.position();
    segmentStart = runStart;
    index.reset();
    sink.expect(maxBytes + RunIndex.likelyBytes(maxBytes, partitions));
    nextPartition = 0;
    state = State.IN_RUN;
  }

  /** Copies bytes of the current segment. */
  @Override
  public void write(byte[] source, int offset, int length) throws IOException {
    require(State.IN_RUN);
    Objects.checkFromIndexSize(offset, length, source.length);
    try {
      sink.write(source, offset, length);
    } catch (Throwable t) {
      state = State.FAILED;
      throw t;
    }
  }

  /** Gives what was written since the last segment to a partition. Those skipped are empty. */
  @Override
  public void endSegment(int partition) {
    require(State.IN_RUN);
    if (partition < nextPartition || partition >= partitions) {
      throw new IllegalArgumentException(
          "The next partition must be from %d to %d, not %d"
              .formatted(nextPartition, partitions - 1, partition));
    }
    long end = sink.position();
    if (end > segmentStart) {
      index.add(partition, end - segmentStart);
      segmentStart = end;
    }
    nextPartition = partition + 1;
  }

  @Override
  public void endRun() throws IOException {
    require(State.IN_RUN);
    state = State.FAILED;
    if (sink.position() != segmentStart) {
      throw new IllegalStateException("A run cannot end inside a segment");
    }
    if (segmentStart - runStart > RunIndex.MAX_RUN_BYTES) {
      throw new IOException("A run holds at most 2 GiB, not " + (segmentStart - runStart));
    }
    if (!index.isEmpty()) {
      Run run = index.finish(runStart);
      runs.add(run);
      sink.writeIndex(RunIndex.withChecksums(index.toBytes(), salt, run));
      sink.pause();
    }
    state = State.BETWEEN_RUNS;
  }

  /** Gives back what other writers may need. Call before a long pause inside a run. */
  public void flush() {
    if (state == State.IN_RUN) {
      sink.flush();
    }
  }

  /** Waits until the store has all that has been written. */
  public void awaitArrival() throws IOException {
    sink.awaitArrival();
  }

  /**
   * Shows the object to readers, and closes this writer. The object is dropped if another of its id
   * was committed first, or if its group was deleted while it was written.
   *
   * @return where the object is, for a {@link Source}
   */
  public String commit() throws IOException {
    require(State.BETWEEN_RUNS);
    try {
      sink.commit(new RunTable(runs.toArray(new Run[0])));
      return address.get();
    } finally {
      close();
    }
  }

  /** The servers that the object has gone on without. */
  public long failovers() {
    return sink.failovers();
  }

  /** Without a commit, leaves nothing behind. */
  @Override
  public void close() {
    if (state != State.CLOSED) {
      state = State.CLOSED;
      sink.close();
    }
  }

  private void require(State expected) {
    if (state != expected) {
      throw new IllegalStateException("The writer must be " + expected + ", and is " + state);
    }
  }
}
