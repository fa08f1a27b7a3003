package io.rpmem.client.read;

import io.rpmem.client.cluster.ServerConnections;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.format.Kind;
import io.rpmem.format.sort.KeyBytes;
import io.rpmem.format.sort.Merge;
import io.rpmem.format.sort.RecordCursor;
import io.rpmem.format.sort.RecordReader;
import io.rpmem.format.sort.SortOrder;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.SortReply;
import io.rpmem.store.protocol.SortRequest;
import io.rpmem.store.protocol.SortRequest.Sort;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Has servers sort some partitions of many objects, each server its share of them, and merges what
 * they send. One thread reads, and any thread may close.
 *
 * <p>It does not fail over, because no other server need hold the same objects. An IOException says
 * why it cannot go on. The order is that of a stable sort of the sources in {@link #sourceOrder},
 * so the caller can fetch them as usual, sort them, and skip what it has had.
 */
public final class SortedFetch implements AutoCloseable {
  /**
   * What one server has sorted.
   *
   * @param sources indexes into the query's
   * @param storedBytes of the objects' partitions, and not of the output
   * @param output the read of the sorted records, which has been started
   */
  public record Share(List<Integer> sources, long storedBytes, Fetch output) {}

  private record Ask(ServerLink server, List<Integer> sources, Sort request) {}

  /** Each takes a frame of the reader's heap. */
  private static final int MAX_SERVERS = 256;

  private final ReadContext context;
  private final List<Ask> asks = new ArrayList<>();
  private final List<CompletableFuture<byte[]>> replies = new ArrayList<>();
  private final List<Share> shares = new CopyOnWriteArrayList<>();
  private boolean closed;
  private volatile long sortWaitNanos;

  /** Asks the servers, and waits for none. If it throws, none has been asked. */
  public SortedFetch(
      Fetch.Query query,
      SortOrder order,
      boolean lz4,
      ServerConnections servers,
      Duration timeout,
      ReadContext context)
      throws IOException {
    this.context = context;
    int millis = (int) Math.min(timeout.toMillis(), Integer.MAX_VALUE);
    for (ReplicaAssignment.Share share :
        ReplicaAssignment.of(query.sources(), query.seed(), store -> servers.find(store) != null)) {
      ServerLink server = share.server().map(servers::find).orElse(null);
      long[] numbers =
          share.sources().stream()
              .flatMapToLong(source -> Arrays.stream(query.sources().get(source).numbers()))
              .toArray();
      if (server == null) {
        throw new IOException("no replica of map " + numbers[0] + " answers");
      } else if (numbers.length > Sort.MAX_OBJECTS) {
        throw declined(server, "it would have more than " + Sort.MAX_OBJECTS + " maps to sort");
      }
      long id = ThreadLocalRandom.current().nextLong();
      Sort request =
          new Sort(
              id,
              query.group(),
              query.startPartition(),
              query.endPartition(),
              order,
              lz4,
              millis,
              numbers);
      asks.add(new Ask(server, share.sources(), request));
    }
    if (asks.size() > MAX_SERVERS) {
      throw new IOException("the maps are spread over more than " + MAX_SERVERS + " servers");
    }
    asks.forEach(ask -> replies.add(ask.server.call(ask.request)));
  }

  /** Waits until every server has sorted its share, which the timeout bounds. Call once. */
  public Merge<RecordCursor> await() throws IOException {
    Set<SortOrder> orders = new HashSet<>();
    for (int i = 0; i < asks.size(); i++) {
      Ask ask = asks.get(i);
      SortReply reply = awaitReply(replies.get(i));
      if (reply instanceof SortReply.Declined refusal) {
        throw declined(ask.server, refusal.reason());
      }
      SortReply.Sorted sorted = (SortReply.Sorted) reply;
      orders.add(sorted.order());
      open(ask, sorted.inputBytes());
    }
    if (orders.size() > 1) {
      throw new IOException("the keys are not all of one type");
    }
    SortOrder order = orders.iterator().next();
    return new KeyBytes(order)
        .merge(shares.stream().map(share -> RecordReader.ofSorted(share.output, order)).toList());
  }

  /** The indexes of the sources, in the order that decides between equal keys. */
  public List<Integer> sourceOrder() {
    return asks.stream().flatMap(ask -> ask.sources.stream()).toList();
  }

  /** All of them, once {@link #await} has returned. */
  public List<Share> shares() {
    return List.copyOf(shares);
  }

  /** How long this fetch has been blocked on sorts, locates and reads, in all. */
  public long waitNanos() {
    return sortWaitNanos + shares.stream().mapToLong(share -> share.output.waitNanos()).sum();
  }

  /** What has been read of the outputs. */
  public FetchTotals totals() {
    List<FetchTotals> all = shares.stream().map(share -> share.output.totals()).toList();
    return new FetchTotals(
        0,
        all.stream().mapToLong(FetchTotals::mappedBytes).sum(),
        all.stream().mapToLong(FetchTotals::fabricBytes).sum(),
        /* fileSystemBytes= */ 0,
        0,
        0);
  }

  /** Stops the sorts, and frees their outputs. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      shares.forEach(share -> share.output.close());
      for (Ask ask : asks) {
        ask.server.tell(new SortRequest.Drop(ask.request.sortId()));
      }
    }
  }

  private SortReply awaitReply(CompletableFuture<byte[]> reply) throws IOException {
    long start = System.nanoTime();
    try {
      return Message.decode(RpcConnection.await(reply), SortReply.class);
    } finally {
      long total = sortWaitNanos + System.nanoTime() - start;
      sortWaitNanos = total;
    }
  }

  private synchronized void open(Ask ask, long storedBytes) throws IOException {
    if (closed) {
      throw new IOException("The fetch has been closed");
    }
    Source source = new Source(ask.server.address().toString(), new long[] {ask.request.sortId()});
    var output = new Fetch.Query(Kind.SORT_OUTPUT.group(0), 0, 1, List.of(source));
    shares.add(new Share(ask.sources, storedBytes, Fetch.fromServer(output, context, ask.server)));
  }

  private static IOException declined(ServerLink server, String reason) {
    return new IOException("the server " + server.dialled() + " declines: " + reason);
  }
}
