package io.rpmem.bench.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rpmem.bench.report.Table;
import io.rpmem.store.client.MapWriter;
import io.rpmem.store.client.ServerClient;
import io.rpmem.store.cluster.Application;
import io.rpmem.store.cluster.Dialer;
import io.rpmem.store.cluster.ServerLink;
import io.rpmem.store.members.HostPort;
import io.rpmem.store.protocol.Merging;
import io.rpmem.store.protocol.Reply;
import io.rpmem.store.protocol.Request;
import io.rpmem.store.protocol.Request.Locate;
import io.rpmem.store.protocol.ServerRequest;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/**
 * Fills one server with 100 million non-empty segments, and measures what their index takes and how
 * long a locate takes on the way.
 */
public final class IndexAtScale {
  private static final int SIDE = 2000;
  private static final int SHUFFLES = 25;
  private static final int MAX_SEGMENT_BYTES = 24;
  private static final int TARGET_BYTES = 24;
  private static final List<Integer> BLOCKS = List.of(1, 20, 200, 2000);
  private static final int LOCATES = 2000;

  /** What the server holds at one moment. */
  private record Held(long segments, long maps, long indexBytes, long heapBytes) {}

  private final ServerProcess server;
  private final ServerClient client;
  private final ServerLink link;
  private final SplittableRandom random = new SplittableRandom(1);
  private long segments;
  private long payloadBytes;

  private IndexAtScale(ServerProcess server, ServerClient client, ServerLink link) {
    this.server = server;
    this.client = client;
    this.link = link;
  }

  public static List<Table> run(Path dist, Path scratch) throws IOException {
    try (var server = new ServerProcess(List.of(), dist, scratch, "127.0.0.1", 3L << 30);
        var dialer = new Dialer(BareClients.ACCESS)) {
      Application application = BareClients.application("index", server);
      try (ServerClient client = BareClients.open(application, "127.0.0.1")) {
        var attach = Optional.of(application.attach(BareClients.ACCESS));
        ServerLink link = dialer.dial(HostPort.parse(server.address()), attach).await();
        return new IndexAtScale(server, client, link).measure();
      }
    }
  }

  private List<Table> measure() throws IOException {
    write(0, SIDE, SIDE);
    String store = " (%s, %s)".formatted(client.medium(), client.provider());
    var unusedWarmUp = locateMicros(1);
    List<Double> few = locateMicros(1);
    Held first = held();
    for (int shuffle = 1; shuffle < SHUFFLES; shuffle++) {
      write(shuffle, SIDE, SIDE);
    }
    List<Double> many = locateMicros(SHUFFLES);
    Held full = held();
    // If the heap held any part of the index, these maps would take less of it.
    write(SHUFFLES, 5 * SIDE, 1);
    Held narrow = held();

    double perSegment = (double) full.indexBytes / full.segments;
    var size = new Table("The index of one server" + store, "What", "Measured", "Target");
    size.add("Segments", "%,d in %,d maps".formatted(full.segments, full.maps), "");
    size.add(
        "Pool used beyond their bytes, for each",
        "%.2f bytes".formatted(perSegment),
        Table.verdict("under 24", perSegment < TARGET_BYTES));
    size.add("Java heap for a map of 2,000 segments", heapPerMap(first, full), "");
    size.add("Java heap for a map of 1 segment", heapPerMap(full, narrow), "");

    var time =
        new Table(
            "Median time of a locate, in microseconds" + store,
            "Blocks asked for",
            "Of %,d segments".formatted(first.segments),
            "Of %,d segments".formatted(full.segments));
    for (int row = 0; row < BLOCKS.size(); row++) {
      time.add(
          "%,d".formatted(BLOCKS.get(row)),
          "%.0f".formatted(few.get(row)),
          "%.0f".formatted(many.get(row)));
    }
    return List.of(size, time);
  }

  private void write(int shuffleId, int maps, int partitions) throws IOException {
    byte[] segment = new byte[MAX_SEGMENT_BYTES];
    for (int map = 0; map < maps; map++) {
      try (MapWriter writer = client.openMap(shuffleId, map, partitions)) {
        writer.beginRun((long) partitions * MAX_SEGMENT_BYTES);
        for (int partition = 0; partition < partitions; partition++) {
          int bytes = random.nextInt(8, MAX_SEGMENT_BYTES + 1);
          writer.write(segment, 0, bytes);
          writer.endSegment(partition);
          payloadBytes += bytes;
        }
        writer.endRun();
        writer.commit();
      }
      segments += partitions;
    }
  }

  /** Each locate is of a random partition of a random shuffle, with nothing merged ahead. */
  private List<Double> locateMicros(int shuffles) throws IOException {
    List<Double> medians = new ArrayList<>();
    for (int blocks : BLOCKS) {
      long[] nanos = new long[LOCATES];
      for (int i = 0; i < LOCATES; i++) {
        nanos[i] = locateNanos(random.nextInt(shuffles), blocks);
      }
      Arrays.sort(nanos);
      medians.add(nanos[LOCATES / 2] / 1e3);
    }
    return medians;
  }

  private long locateNanos(int shuffleId, int blocks) throws IOException {
    int partition = random.nextInt(SIDE);
    int firstMap = random.nextInt(SIDE - blocks + 1);
    byte[] request =
        new Locate(
                link.storeId(),
                Locate.NO_MAPPING,
                shuffleId,
                partition,
                partition + 1,
                0,
                true,
                LongStream.range(firstMap, firstMap + blocks).toArray(),
                Optional.of(Merging.GATHER))
            .encode();
    long start = System.nanoTime();
    byte[] reply = RpcConnection.await(link.connection().call(request));
    long nanos = System.nanoTime() - start;
    if (!(Reply.decode(reply) instanceof Reply.Page page) || page.mapBytes().length != blocks) {
      throw new IOException("A locate did not reach all its " + blocks + " blocks");
    }
    link.connection().send(new Request.Release(page.leaseId()).encode());
    return nanos;
  }

  private Held held() throws IOException {
    ServerStatus status = ServerStatus.decode(link.ask(new ServerRequest.Status()));
    long stored = status.poolUsedBytes() + status.overflowUsedBytes();
    return new Held(segments, status.maps(), stored - payloadBytes, liveHeapBytes());
  }

  /** The histogram collects garbage first, and its last line ends with the total. */
  private long liveHeapBytes() throws IOException {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    Process histogram =
        new ProcessBuilder(jcmd, Long.toString(server.pid()), "GC.class_histogram").start();
    String text = new String(histogram.getInputStream().readAllBytes(), UTF_8).strip();
    return Long.parseLong(text.substring(text.lastIndexOf(' ') + 1));
  }

  private static String heapPerMap(Held before, Held after) {
    return (after.heapBytes - before.heapBytes) / (after.maps - before.maps) + " bytes";
  }
}
