package io.rpmem.bench.scale;

import io.rpmem.bench.report.Table;
import io.rpmem.bench.servers.RandomShuffle;
import io.rpmem.client.read.Source;
import io.rpmem.client.store.RemoteStore;
import io.rpmem.testkit.Child;
import io.rpmem.testkit.ServerProcess;
import io.rpmem.testkit.TaskSlots;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * A pool of 30 servers, of which one is slow, one is drained and stopped, and one is killed. A read
 * that failed would make Spark compute maps again, and here it ends the study.
 */
public final class ServerFaultStudy {
  private static final int SERVERS = 30;
  private static final int REDUCERS = 16;
  private static final TaskSlots SLOTS = new TaskSlots(64);

  private final ManyServers servers;
  private final RemoteStore client;
  private final Table table;

  private ServerFaultStudy(ManyServers servers) throws IOException {
    this.servers = servers;
    client = servers.newApplication("faults");
    client.servers().settle();
    table =
        new Table(
            "30 servers, and one executor with 64 tasks (%s, %s)"
                .formatted(client.medium(), client.provider()),
            "Step",
            "Time, s",
            "Requests",
            "For each task");
  }

  public static Table run(Path dist, Path scratch) throws IOException, InterruptedException {
    try (var servers = new ManyServers(dist, scratch, SERVERS, 256 << 20)) {
      return new ServerFaultStudy(servers).measure(scratch);
    }
  }

  private Table measure(Path scratch) throws IOException, InterruptedException {
    List<RandomShuffle> shuffles =
        List.of(
            new RandomShuffle(0, 1000, REDUCERS, 64), new RandomShuffle(1, 10_000, REDUCERS, 64));
    for (RandomShuffle shuffle : shuffles) {
      write("Write %,d maps of 1 KiB".formatted(shuffle.maps()), shuffle);
      read("Read them", shuffle);
    }
    write("Write 256 maps of 4 MiB", new RandomShuffle(2, 256, 1, 4 << 20));
    ServerProcess drained = servers.processes().get(0);
    try (Child slow = slowDown(servers.processes().get(2), scratch)) {
      write("The same, with one server slow", new RandomShuffle(3, 256, 1, 4 << 20));
      String drain = "Drain another, of %,d maps".formatted(servers.status(drained).maps());
      long before = servers.requests();
      long start = System.nanoTime();
      servers.drain(drained);
      double seconds = (System.nanoTime() - start) / 1e9;
      table.add(drain, "%.2f".formatted(seconds), "%,d".formatted(servers.requests() - before), "");
      drained.kill();
      servers.processes().get(1).kill();
      for (RandomShuffle shuffle : shuffles) {
        read("Stop it, kill a third, and read the %,d maps".formatted(shuffle.maps()), shuffle);
      }
      if (!slow.process().isAlive()) {
        throw new IOException("The slow server was not slow to the end: " + slow);
      }
    }
    return table;
  }

  /** Lets it run for a hundredth of each second. */
  private static Child slowDown(ServerProcess server, Path scratch) throws IOException {
    String script = "while kill -STOP $0; do sleep 1; kill -CONT $0; sleep 0.01; done";
    return new Child(scratch, new ProcessBuilder("sh", "-c", script, Long.toString(server.pid())));
  }

  private void write(String step, RandomShuffle shuffle) throws IOException, InterruptedException {
    stage(step, shuffle.maps(), map -> shuffle.write(client, map, bytes -> {}));
  }

  private void read(String step, RandomShuffle shuffle) throws IOException, InterruptedException {
    List<Source> sources = shuffle.sources();
    stage(step, REDUCERS, partition -> shuffle.read(client, partition, sources, bytes -> {}));
  }

  private void stage(String step, int tasks, TaskSlots.Body body)
      throws IOException, InterruptedException {
    long before = servers.requests();
    double seconds = SLOTS.run(tasks, body);
    long requests = servers.requests() - before;
    table.add(
        step,
        "%.2f".formatted(seconds),
        "%,d".formatted(requests),
        "%.1f".formatted((double) requests / tasks));
  }
}
