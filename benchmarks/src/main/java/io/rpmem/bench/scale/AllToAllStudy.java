package io.rpmem.bench.scale;

import com.google.common.io.Closer;
import io.rpmem.bench.report.Table;
import io.rpmem.bench.scale.StoreHost.Stage;
import io.rpmem.bench.scale.StoreHost.StageCost;
import io.rpmem.bench.scale.StoreHost.Started;
import io.rpmem.testkit.Network;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Executors on hosts with shaped links, each of which reads from all the others. */
public record AllToAllStudy(Network network) {
  public static final int HOSTS = 16;

  /** Two cores can carry this on all links at once. */
  private static final long BITS_PER_SECOND = 40_000_000;

  private static final int SLOTS = 4;
  private static final int TASKS = 8;
  private static final int TINY_TASKS = 200;
  private static final double TARGET = 0.85;
  private static final StoreHost.Layout LAYOUT =
      new StoreHost.Layout(HOSTS, 4, HOSTS * TASKS, 128 << 10);

  /** What all tasks need from other hosts. */
  private static final long STAGE_BYTES =
      (long) LAYOUT.partitions() * (HOSTS - 1) * LAYOUT.mapsPerStore() * LAYOUT.segmentBytes();

  public Table run(int repeats) throws IOException, InterruptedException {
    try (Closer closer = Closer.create()) {
      List<HostProcess> hosts = new ArrayList<>();
      for (int host = 0; host < HOSTS; host++) {
        network.useCubic(host);
        network.limitFrom(host, BITS_PER_SECOND);
        network.limitTo(host, BITS_PER_SECOND);
        hosts.add(
            closer.register(
                new HostProcess(network.on(host), network.address(host), SLOTS, LAYOUT, host, 1)));
      }
      List<String> addresses = new ArrayList<>();
      String store = "";
      for (HostProcess host : hosts) {
        Started started = host.reply(Started.class);
        addresses.addAll(started.addresses());
        store = started.mediumAndProvider();
      }
      var table =
          new Table(
              "16 executors on links of 40 Mbit/s, all to all (%s)".formatted(store),
              "Stage",
              "Time, s",
              "Share of the links: packets in the first second",
              "Data in the whole stage",
              "Target");
      measure("The JVMs' first", hosts, addresses, table);
      measure("Their second", hosts, addresses, table);
      // Each host has an eighth of a core, on which its JIT compiler would fill the first second.
      for (HostProcess host : hosts) {
        host.start(new Stage(addresses, 0, TINY_TASKS, SLOTS, /* tiny= */ true));
      }
      for (HostProcess host : hosts) {
        host.reply(StageCost.class);
      }
      for (int stage = 1; stage <= repeats; stage++) {
        measure("Warm, " + stage, hosts, addresses, table);
      }
      return table;
    }
  }

  private void measure(String name, List<HostProcess> hosts, List<String> addresses, Table table)
      throws IOException, InterruptedException {
    long startBytes = carriedBytes();
    long start = System.nanoTime();
    for (int host = 0; host < HOSTS; host++) {
      hosts.get(host).start(new Stage(addresses, host * TASKS, TASKS, SLOTS));
    }
    Thread.sleep(1000);
    double first = share(carriedBytes() - startBytes, start);
    for (HostProcess host : hosts) {
      host.reply(StageCost.class);
    }
    double whole = share(STAGE_BYTES, start);
    table.add(
        name,
        "%.2f".formatted((System.nanoTime() - start) / 1e9),
        "%.0f%%".formatted(100 * first),
        "%.0f%%".formatted(100 * whole),
        Table.verdict("85%", Math.min(first, whole) >= TARGET));
  }

  private static double share(long bytes, long startNanos) {
    return 8.0 * bytes / (HOSTS * BITS_PER_SECOND * ((System.nanoTime() - startNanos) / 1e9));
  }

  /** Each byte crosses two links. */
  private long carriedBytes() throws IOException {
    long bytes = 0;
    for (int host = 0; host < HOSTS; host++) {
      bytes += network.traffic(host);
    }
    return bytes / 2;
  }
}
