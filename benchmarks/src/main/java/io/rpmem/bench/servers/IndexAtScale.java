package io.rpmem.bench.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Closer;
import io.rpmem.bench.report.Table;
import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.Dialer;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.client.members.HostPort;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.client.write.ObjectWriter;
import io.rpmem.format.GroupId;
import io.rpmem.store.protocol.Merging;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.Reply;
import io.rpmem.store.protocol.Request;
import io.rpmem.store.protocol.Request.Locate;
import io.rpmem.store.protocol.ServerRequest;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.testkit.ServerProcess;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/**
 * Fills one server with 100 million non-empty segments, and measures what their index takes, and
 * how long a locate takes there and on a server with 4 million.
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
  private final RemoteStore client;
  private final ServerLink link;
  private final SplittableRandom random = new SplittableRandom(1);
  private int shuffles;
  private long segments;
  private long payloadBytes;

  private IndexAtScale(Path dist, Path scratch, long poolBytes, Closer closer) throws IOException {
    server = ServerProcess.onTmpfs(List.of(), dist, scratch.getParent(), "127.0.0.1", poolBytes);
    closer.register(server::close);
    var dialer = new Dialer(BareClients.ACCESS);
    closer.register(dialer::close);
    Application application = BareClients.application("index", server);
    client = BareClients.open(application, "127.0.0.1");
    closer.register(client::close);
    var attach = Optional.of(application.attach(BareClients.ACCESS));
    link = dialer.dial(HostPort.parse(server.address()), attach).await();
  }

  public static List<Table> run(Path dist, Path scratch) throws IOException {
    try (Closer closer = Closer.create()) {
      var small = new IndexAtScale(dist, scratch, 256 << 20, closer);
      var large = new IndexAtScale(dist, scratch, 3L << 30, closer);
      small.write(SIDE, SIDE);
      large.write(SIDE, SIDE);
      Held first = large.held();
      while (large.shuffles < SHUFFLES) {
        large.write(SIDE, SIDE);
      }
      Table times = locateTimes(small, large);
      return List.of(large.sizes(first), times);
    }
  }

  private Table sizes(Held first) throws IOException {
    Held full = held();
    // If the heap held any part of the index, these maps would take less of it.
    write(5 * SIDE, 1);
    Held narrow = held();

    double perSegment = (double) full.indexBytes / full.segments;
    var size = new Table("The index of one server" + store(), "What", "Measured", "Target");
    size.add("Segments", "%,d in %,d maps".formatted(full.segments, full.maps), "");
    size.add(
        "Pool used beyond their bytes, for each",
        "%.2f bytes".formatted(perSegment),
        Table.verdict("under 24", perSegment < TARGET_BYTES));
    size.add("Java heap for a map of 2,000 segments", heapPerMap(first, full), "");
    size.add("Java heap for a map of 1 segment", heapPerMap(full, narrow), "");
    return size;
  }

  /** The servers take turns, so that drift in the machine hits both. */
  private static Table locateTimes(IndexAtScale small, IndexAtScale large) throws IOException {
    var table =
        new Table(
            "Median time of a locate, in microseconds" + large.store(),
            "Blocks asked for",
            "Of %,d segments".formatted(small.segments),
            "Of %,d segments".formatted(large.segments));
    for (int blocks : BLOCKS) {
      long[] few = new long[LOCATES];
      long[] many = new long[LOCATES];
      // The first pass is a warm-up, and is overwritten.
      for (int i = 0; i < 2 * LOCATES; i++) {
        few[i % LOCATES] = small.locateNanos(blocks);
        many[i % LOCATES] = large.locateNanos(blocks);
      }
      table.add("%,d".formatted(blocks), medianMicros(few), medianMicros(many));
    }
    return table;
  }

  private static String medianMicros(long[] nanos) {
    Arrays.sort(nanos);
    return Long.toString(nanos[nanos.length / 2] / 1000);
  }

  private String store() {
    return " (%s, %s)".formatted(client.medium(), client.provider());
  }

  private void write(int maps, int partitions) throws IOException {
    int shuffleId = shuffles++;
    byte[] segment = new byte[MAX_SEGMENT_BYTES];
    for (int map = 0; map < maps; map++) {
      try (ObjectWriter writer =
          client.create(GroupId.ofShuffle(shuffleId).object(map), partitions)) {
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

  /** Of a random partition of a random shuffle, with nothing merged ahead. */
  private long locateNanos(int blocks) throws IOException {
    int partition = random.nextInt(SIDE);
    int firstMap = random.nextInt(SIDE - blocks + 1);
    byte[] request =
        new Locate(
                link.storeId(),
                Locate.NO_MAPPING,
                GroupId.ofShuffle(random.nextInt(shuffles)),
                partition,
                partition + 1,
                0,
                true,
                LongStream.range(firstMap, firstMap + blocks).toArray(),
                Merging.GATHER,
                Long.MAX_VALUE,
                0)
            .encode();
    long start = System.nanoTime();
    byte[] reply = RpcConnection.await(link.connection().call(request));
    long nanos = System.nanoTime() - start;
    if (!(Message.decode(reply, Reply.class) instanceof Reply.Page page)
        || page.objectBytes().length != blocks) {
      throw new IOException("A locate did not reach all its " + blocks + " blocks");
    }
    link.connection().send(new Request.Release(page.leaseId()).encode());
    return nanos;
  }

  private Held held() throws IOException {
    ServerStatus status = Message.decode(link.ask(new ServerRequest.Status()), ServerStatus.class);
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
