package io.rpmem.bench.scale;

import io.rpmem.bench.report.Spread;
import io.rpmem.bench.report.Table;
import io.rpmem.bench.servers.FarServer;
import io.rpmem.bench.servers.RandomShuffle;
import io.rpmem.client.read.Source;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.testkit.Network;
import io.rpmem.testkit.TaskSlots;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Many tasks write to a server and read from it, over shaped links. */
public final class CardStudy {
  private static final long BITS_PER_SECOND = 1_000_000_000;
  private static final int TASKS = 128;
  private static final TaskSlots SLOTS = new TaskSlots(16);

  private CardStudy() {}

  public static Table newTable() {
    return new Table(
        "16 task slots and one server, with links of 1 Gbit/s",
        "Cards",
        "Medium and provider",
        "Writes, Gbit/s",
        "Reads, Gbit/s");
  }

  /** Adds the row for a network of one host, which has one card so far. */
  public static void run(
      Network network, boolean twoCards, Path dist, Path scratch, int repeats, Table table)
      throws IOException, InterruptedException {
    if (twoCards) {
      network.addSecondCard();
    }
    network.limitFrom(0, BITS_PER_SECOND);
    network.limitTo(0, BITS_PER_SECOND);
    List<Double> writes = new ArrayList<>();
    List<Double> reads = new ArrayList<>();
    try (FarServer server = new FarServer(network, dist, scratch, 1L << 30);
        RemoteStore client = server.connect(server.newApplication("bench"))) {
      // The first round warms up.
      for (int round = 0; round <= repeats; round++) {
        RandomShuffle shuffle = new RandomShuffle(round, TASKS, TASKS, 32 << 10);
        double gigabits = shuffle.bytes() * 8 / 1e9;
        writes.add(gigabits / SLOTS.run(TASKS, map -> shuffle.write(client, map, bytes -> {})));
        List<Source> sources = shuffle.sources();
        reads.add(
            gigabits
                / SLOTS.run(
                    TASKS, partition -> shuffle.read(client, partition, sources, bytes -> {})));
        shuffle.free(client);
      }
      table.add(
          twoCards ? "2" : "1",
          client.medium() + ", " + client.provider(),
          spread(writes),
          spread(reads));
    }
  }

  private static String spread(List<Double> rates) {
    return Spread.of(rates.subList(1, rates.size()), rate -> rate).toString();
  }
}
