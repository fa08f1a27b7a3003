package io.rpmem.bench.servers;

import static java.util.stream.Collectors.joining;

import io.rpmem.testkit.ServerProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Server processes with pools on tmpfs. To a writer, each one's address is another host. */
public record LoopbackServers(List<ServerProcess> processes) implements AutoCloseable {
  public static LoopbackServers start(
      List<String> launcher, Path dist, Path scratch, int count, long poolBytes)
      throws IOException {
    var servers = new LoopbackServers(new ArrayList<>());
    try {
      for (int number = 1; number <= count; number++) {
        servers.processes.add(
            ServerProcess.onTmpfs(launcher, dist, scratch, "127.0.0." + number, poolBytes));
      }
    } catch (IOException e) {
      servers.close();
      throw e;
    }
    return servers;
  }

  /** In the form of the setting {@code servers}. */
  public String addresses() {
    return processes.stream().map(ServerProcess::address).collect(joining(","));
  }

  @Override
  public void close() {
    processes.forEach(ServerProcess::close);
  }
}
