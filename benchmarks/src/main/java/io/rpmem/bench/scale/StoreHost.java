package io.rpmem.bench.scale;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.rpmem.bench.servers.BareClients;
import io.rpmem.bench.servers.RandomShuffle;
import io.rpmem.client.read.Source;
import io.rpmem.client.store.EmbeddedStore;
import io.rpmem.client.store.StoreConfig;
import io.rpmem.testkit.TaskSlots;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/**
 * The main class of a JVM with the embedded stores of some executors, each of which writes its
 * maps. The first of them reads when told to. Requests and replies are lines of JSON.
 */
final class StoreHost {
  static final ObjectMapper JSON = new ObjectMapper();

  /** One shuffle over all stores, each of which has as many maps. */
  record Layout(int stores, int mapsPerStore, int partitions, int segmentBytes) {}

  /** This JVM's part: {@code count} stores from number {@code first} on. */
  record Setup(Layout layout, String host, String folder, int first, int count) {}

  record Started(List<String> addresses, String mediumAndProvider) {}

  /**
   * Has {@code slots} threads read partitions from those stores, which are the first of all. {@code
   * tiny} reads a second shuffle, of a few bytes, which only exercises the code.
   */
  record Stage(
      List<String> addresses, int firstPartition, int partitions, int slots, boolean tiny) {
    Stage(List<String> addresses, int firstPartition, int partitions, int slots) {
      this(addresses, firstPartition, partitions, slots, false);
    }
  }

  record StageCost(double seconds, double waitSeconds, long locates) {}

  /** What the process holds. Memory is the live heap and what is resident outside the heap. */
  record Holdings(long descriptors, long memoryBytes) {}

  private final Layout layout;
  private final RandomShuffle shuffle;
  private final RandomShuffle tiny;
  private final List<EmbeddedStore> stores = new ArrayList<>();

  private StoreHost(Setup setup) throws IOException {
    layout = setup.layout;
    shuffle =
        new RandomShuffle(
            0, layout.stores * layout.mapsPerStore, layout.partitions, layout.segmentBytes);
    tiny = new RandomShuffle(1, shuffle.maps(), 1, 64);
    long poolBytes = (8L << 20) + shuffle.bytes() / layout.stores * 5 / 4;
    for (int number = setup.first; number < setup.first + setup.count; number++) {
      Path folder = Files.createDirectory(Path.of(setup.folder, "store" + number));
      var config =
          new StoreConfig(
              List.of(folder.toString()),
              poolBytes,
              List.of(),
              BareClients.TIMEOUT,
              Optional.empty(),
              "bench",
              0);
      try (var client = BareClients.client(setup.host)) {
        stores.add(client.embed(config, () -> {}));
      }
      for (int map = 0; map < layout.mapsPerStore; map++) {
        for (RandomShuffle each : List.of(shuffle, tiny)) {
          each.write(
              stores.get(stores.size() - 1), number * layout.mapsPerStore + map, bytes -> {});
        }
      }
    }
  }

  /** An empty line asks for the {@link Holdings}, and any other is a {@link Stage}. */
  public static void main(String[] args) throws IOException, InterruptedException {
    StoreHost host = new StoreHost(JSON.readValue(args[0], Setup.class));
    EmbeddedStore first = host.stores.get(0);
    reply(
        new Started(
            host.stores.stream().map(EmbeddedStore::address).toList(),
            first.medium() + ", " + first.provider()));
    var requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      reply(line.isEmpty() ? holdings() : host.read(JSON.readValue(line, Stage.class)));
    }
  }

  private static void reply(Object value) throws IOException {
    System.out.println(JSON.writeValueAsString(value));
  }

  private StageCost read(Stage stage) throws IOException, InterruptedException {
    RandomShuffle read = stage.tiny ? tiny : shuffle;
    for (int map = 0; map < stage.addresses.size() * layout.mapsPerStore; map++) {
      read.place(map, stage.addresses.get(map / layout.mapsPerStore));
    }
    List<Source> sources = read.sources().subList(0, stage.addresses.size());
    EmbeddedStore reader = stores.get(0);
    long locates = reader.stats().locates();
    LongAdder waitNanos = new LongAdder();
    double seconds =
        new TaskSlots(stage.slots)
            .run(
                stage.partitions,
                task -> {
                  int partition =
                      stage.tiny ? 0 : (stage.firstPartition + task) % layout.partitions;
                  waitNanos.add(read.read(reader, partition, sources, bytes -> {}));
                });
    return new StageCost(seconds, waitNanos.sum() / 1e9, reader.stats().locates() - locates);
  }

  /** The heap was touched in full at the start, so its growth shows only in what is live. */
  private static Holdings holdings() throws IOException {
    var memory = ManagementFactory.getMemoryMXBean();
    memory.gc();
    long residentKib =
        Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(line -> line.startsWith("RssAnon:"))
            .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
            .sum();
    var heap = memory.getHeapMemoryUsage();
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      return new Holdings(
          descriptors.count(), (residentKib << 10) - heap.getCommitted() + heap.getUsed());
    }
  }
}
