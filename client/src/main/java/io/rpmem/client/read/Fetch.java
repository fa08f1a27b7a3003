package io.rpmem.client.read;

import io.rpmem.client.cluster.ServerConnections;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.format.GroupId;
import io.rpmem.format.ObjectId;
import io.rpmem.format.frame.FrameSource;
import io.rpmem.store.object.ObjectFinder;
import io.rpmem.transport.rpc.RpcClient;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/**
 * Reads some partitions of many objects, or a range of one. This process's own objects come first,
 * while the other stores' bytes are on their way. It takes those stores in a random order, so that
 * reducers do not all turn to the same one, and reads from a few at a time. One thread reads, and
 * any thread may close.
 *
 * <p>An object that cannot be read is a {@link FetchException}, and an interrupt is an {@link
 * java.io.InterruptedIOException}. After a failure the fetch is closed.
 */
public final class Fetch implements FrameSource, AutoCloseable {
  /** Enough to hide a round trip behind the reading of small blocks. */
  private static final int MAX_STORES_AHEAD = 16;

  private record Unstarted(Part part, Route route, RetryPolicy retries) {}

  /**
   * What to read: of each object the partitions {@code startPartition} to {@code endPartition - 1},
   * and of their bytes those from {@code fromByte} to {@code toByte - 1}, as far as there are any.
   */
  public record Query(
      GroupId group,
      int startPartition,
      int endPartition,
      List<Source> sources,
      long fromByte,
      long toByte) {
    public Query {
      sources = List.copyOf(sources);
      if (startPartition < 0 || endPartition < startPartition) {
        throw new IllegalArgumentException(
            "Partitions must rise from 0, not run from " + startPartition + " to " + endPartition);
      }
      boolean one = sources.size() == 1 && sources.get(0).numbers().length == 1;
      if (fromByte < 0 || toByte < fromByte || (!one && toByte - fromByte != Long.MAX_VALUE)) {
        throw new IllegalArgumentException(
            "A range is of one object and rises from 0, unlike " + fromByte + " to " + toByte);
      }
    }

    /** All the bytes of the partitions. */
    public Query(GroupId group, int startPartition, int endPartition, List<Source> sources) {
      this(group, startPartition, endPartition, sources, 0, Long.MAX_VALUE);
    }

    /**
     * Bytes of an object of one partition. Read them without a pause: they may take room that the
     * store keeps for readers who are waiting.
     */
    public static Query range(ObjectId id, String address, long fromByte, long toByte) {
      Source source = new Source(address, new long[] {id.number()});
      return new Query(id.groupId(), 0, 1, List.of(source), fromByte, toByte);
    }

    /** The same up to the object's end. Its reader may pause for any time. */
    public static Query from(ObjectId id, String address, long fromByte) {
      return range(id, address, fromByte, Long.MAX_VALUE);
    }

    boolean isRange() {
      return toByte != Long.MAX_VALUE;
    }

    /** Differs between readers, so that they spread over the replicas. */
    int seed() {
      boolean one = sources.size() == 1 && sources.get(0).numbers().length == 1;
      return startPartition + (one ? group.object(sources.get(0).numbers()[0]).salt() : 0);
    }
  }

  /** What the fetch wants from one store: the objects of some sources, one source after another. */
  final class Part {
    final long[] numbers;
    private final List<Integer> sources;

    /** Where each source's objects start among the numbers. */
    private final int[] starts;

    private SourceReader reader;

    /** Of the object that was opened last. */
    private int index = -1;

    /** {@code sources} are indexes into the query's, and each has an object. */
    private Part(List<Integer> sources) {
      this.sources = sources;
      starts = new int[sources.size()];
      numbers = new long[sources.stream().mapToInt(source -> numbersOf(source).length).sum()];
      for (int i = 0, at = 0; i < starts.length; i++) {
        long[] some = numbersOf(sources.get(i));
        starts[i] = at;
        System.arraycopy(some, 0, numbers, at, some.length);
        at += some.length;
      }
    }

    Source sourceAt(int index) {
      return query.sources.get(sourceIndexAt(index));
    }

    FetchException failure(int index, String reason, Throwable cause) {
      return failure(index, reason, cause, false);
    }

    /** The store has answered that it cannot give an object, which is at or after that index. */
    FetchException unavailable(int fromIndex, long number, String reason) {
      int index =
          IntStream.range(fromIndex, numbers.length)
              .filter(at -> numbers[at] == number)
              .findFirst()
              .orElse(fromIndex);
      return failure(index, reason, null, true);
    }

    FetchException damaged(int index, IOException damage) {
      return failure(index, damage.getMessage(), damage, true);
    }

    private FetchException failure(int index, String reason, Throwable cause, boolean answer) {
      String message =
          "Cannot fetch %s from the store at %s: %s"
              .formatted(query.group.object(numbers[index]), sourceAt(index).address(), reason);
      return new FetchException(sourceIndexAt(index), numbers[index], message, cause, answer);
    }

    private int sourceIndexAt(int index) {
      int found = Arrays.binarySearch(starts, index);
      return sources.get(found >= 0 ? found : -found - 2);
    }
  }

  final Query query;
  final ReadContext context;

  // The readers count here, under this fetch's lock.
  long inPlaceBytes;
  long mappedBytes;
  long fabricBytes;
  long fileSystemBytes;
  long overflowBytes;
  long failovers;

  private final Runnable onRelease;

  private final List<Part> waiting = new ArrayList<>();

  private final List<Unstarted> unstarted = new ArrayList<>();

  /** Those of the waiting parts and of the current one. */
  private final List<SourceReader> readers = new CopyOnWriteArrayList<>();

  private volatile boolean closing;
  private boolean released;
  private Part current;
  private long objectBytes;
  private long leftBytes;
  private ReadPath path;
  private long earlierWaitNanos;

  private Fetch(Query query, ReadContext context, Runnable onRelease) {
    this.query = query;
    this.context = context;
    this.onRelease = onRelease;
  }

  /**
   * Starts to read from embedded stores, one of which is this process's own.
   *
   * @param onRelease runs once, when the fetch holds nothing of the own store any more
   */
  public static Fetch fromPeers(
      Query query,
      ReadContext context,
      RpcClient peers,
      String ownAddress,
      ObjectFinder own,
      Runnable onRelease) {
    Fetch fetch = new Fetch(query, context, onRelease);
    for (int source = 0; source < query.sources.size(); source++) {
      if (fetch.numbersOf(source).length == 0) {
        continue;
      }
      Part part = fetch.new Part(List.of(source));
      String address = query.sources.get(source).address();
      if (address.equals(ownAddress)) {
        fetch.add(part, new InPlaceReader(fetch, part, own));
      } else {
        fetch.unstarted.add(
            new Unstarted(part, () -> context.link(peers, address), context.retries));
      }
    }
    return fetch.start();
  }

  /** Starts to read from replicas. {@code searches} is whether objects move between servers. */
  public static Fetch fromReplicas(
      Query query, ReadContext context, ServerConnections servers, boolean searches)
      throws IOException {
    Fetch fetch = new Fetch(query, context, () -> {});
    for (ReplicaAssignment.Share share :
        ReplicaAssignment.of(query.sources, query.seed(), store -> servers.find(store) != null)) {
      Part part = fetch.new Part(share.sources());
      Route route = new ServerRoute(fetch, part.numbers, servers, searches, share.server());
      fetch.unstarted.add(new Unstarted(part, route, RetryPolicy.NONE));
    }
    return fetch.start();
  }

  /** Starts to read one source over one connection, and fails with that. */
  public static Fetch fromServer(Query query, ReadContext context, ServerLink server) {
    Fetch fetch = new Fetch(query, context, () -> {});
    fetch.unstarted.add(
        new Unstarted(fetch.new Part(List.of(0)), () -> context.link(server), RetryPolicy.NONE));
    return fetch.start();
  }

  /** Starts to read from a store that needs no addresses. */
  public static Fetch fromRanges(Query query, ReadContext context, RangeStore store) {
    Fetch fetch = new Fetch(query, context, () -> {});
    List<Integer> sources =
        IntStream.range(0, query.sources.size())
            .filter(source -> fetch.numbersOf(source).length > 0)
            .boxed()
            .toList();
    if (!sources.isEmpty()) {
      Part part = fetch.new Part(sources);
      fetch.add(part, new PrefetchReader(fetch, part, store));
    }
    return fetch;
  }

  /** Steps to the next object. False after the last. A source's come in the order given. */
  @Override
  public synchronized boolean next() throws IOException {
    if (released && !closing) {
      return false;
    }
    try {
      checkOpen();
      if (!choosePart()) {
        release();
        return false;
      }
      objectBytes = current.reader.open(++current.index);
      leftBytes = rangeBytes();
      path = current.reader.path();
      return true;
    } catch (IOException e) {
      throw failed(e);
    }
  }

  /** The index of the current object's source. */
  public int source() {
    return current.sourceIndexAt(current.index);
  }

  @Override
  public ObjectId objectId() {
    return query.group.object(current.numbers[current.index]);
  }

  /** The size of the partitions in the current object, also if only a range of them is read. */
  @Override
  public long objectBytes() {
    return objectBytes;
  }

  @Override
  public long rangeBytes() {
    return Math.max(Math.min(objectBytes, query.toByte) - query.fromByte, 0);
  }

  /** How the start of the current object is read. */
  public ReadPath path() {
    return path;
  }

  /** Reads on in the current object: for each of its runs, the segments of the partitions. */
  @Override
  public synchronized void readFully(byte[] target, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, target.length);
    if (length > leftBytes) {
      throw new EOFException(
          "Asked for %d bytes of an object with %d left".formatted(length, leftBytes));
    }
    try {
      checkOpen();
      if (length > 0) {
        current.reader.read(target, offset, length);
        leftBytes -= length;
      }
    } catch (IOException e) {
      throw failed(e);
    }
  }

  @Override
  public synchronized void reread(long bytes, IOException damage) throws IOException {
    try {
      checkOpen();
      current.reader.reread(bytes, damage);
      leftBytes += bytes;
    } catch (IOException e) {
      throw failed(e);
    }
  }

  /** How long this fetch has been blocked on locates and reads, in all. */
  public long waitNanos() {
    return earlierWaitNanos + readers.stream().mapToLong(SourceReader::waitNanos).sum();
  }

  /** What has been read so far. The reader's thread, or any once the fetch has closed. */
  public FetchTotals totals() {
    // Overflow is counted by the page, and a page may be dropped half read.
    long read = inPlaceBytes + mappedBytes + fabricBytes;
    return new FetchTotals(
        inPlaceBytes,
        mappedBytes,
        fabricBytes,
        fileSystemBytes,
        Math.min(overflowBytes, read),
        failovers);
  }

  @Override
  public void close() {
    closing = true;
    readers.forEach(SourceReader::wake);
    // The lock keeps the memory under a read that is still copying.
    synchronized (this) {
      release();
    }
  }

  private long[] numbersOf(int source) {
    return query.sources.get(source).numbers();
  }

  private Fetch start() {
    Collections.shuffle(unstarted, ThreadLocalRandom.current());
    startMore();
    return this;
  }

  private void startMore() {
    while (waiting.size() < MAX_STORES_AHEAD && !unstarted.isEmpty()) {
      Unstarted next = unstarted.remove(unstarted.size() - 1);
      add(next.part, new RemoteReader(this, next.part, next.route, next.retries));
    }
  }

  private void add(Part part, SourceReader reader) {
    part.reader = reader;
    waiting.add(part);
    readers.add(reader);
    // A close may have woken only the others.
    if (closing) {
      reader.wake();
    }
  }

  /** Turns to a store whose bytes have arrived, so that reads from all of them keep going. */
  private boolean choosePart() {
    leftBytes = 0;
    boolean hasMore = current != null && current.index + 1 < current.numbers.length;
    if (waiting.isEmpty() || (hasMore && current.reader.isReady())) {
      return hasMore;
    }
    Part next = waiting.stream().filter(part -> part.reader.isReady()).findFirst().orElse(null);
    if (hasMore) {
      if (next == null) {
        return true;
      }
      current.reader.pause();
      waiting.add(current);
    } else if (current != null) {
      earlierWaitNanos += current.reader.waitNanos();
      current.reader.close();
      readers.remove(current.reader);
    }
    current = next == null ? waiting.get(0) : next;
    waiting.remove(current);
    startMore();
    return true;
  }

  private void checkOpen() throws IOException {
    if (closing) {
      throw new IOException("The fetch has been closed");
    }
    if (context.isClosed()) {
      throw new IOException("The store has been closed");
    }
  }

  /** A read that this side cut short must not be blamed on the source. */
  private IOException failed(IOException failure) {
    boolean ownDoing = closing || context.isClosed();
    close();
    return ownDoing && failure instanceof FetchException
        ? new IOException("The fetch or its store has been closed")
        : failure;
  }

  private void release() {
    if (!released) {
      released = true;
      readers.forEach(SourceReader::close);
      onRelease.run();
    }
  }
}
