package io.rpmem.bench.files;

import io.rpmem.testkit.ServerProcess;
import io.rpmem.testkit.Service;
import io.rpmem.testkit.ZooKeeperProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A ZooKeeper, and servers on tmpfs that take files. */
public final class FileServers implements AutoCloseable {
  private final ZooKeeperProcess zooKeeper;
  private final List<ServerProcess> servers = new ArrayList<>();
  private final Path dist;
  private final Path folder;

  /** The servers reach ZooKeeper at that address of this host. */
  public FileServers(Path dist, Path scratch, String host) throws IOException {
    this.dist = dist;
    this.folder = Files.createTempDirectory(scratch, "files");
    this.zooKeeper = new ZooKeeperProcess(folder, dist.resolve("lib") + "/*", host);
  }

  public void add(List<String> launcher, String host, long poolBytes) throws IOException {
    servers.add(
        ServerProcess.onTmpfs(
            launcher,
            dist,
            folder,
            host,
            poolBytes,
            "--insecure",
            "--client-data=accept",
            "--zookeeper=" + zooKeeper.url("/rpmem")));
  }

  /** Hadoop's settings for a replica on each server. */
  public Map<String, String> settings(boolean sameHostMapping) {
    return Map.of(
        "fs.rpmem.servers", zooKeeper.url("/rpmem"),
        "fs.rpmem.replicas", Integer.toString(servers.size()),
        "fs.rpmem.sameHostMapping", Boolean.toString(sameHostMapping));
  }

  public double cpuSeconds() {
    return zooKeeper.cpuSeconds() + servers.stream().mapToDouble(Service::cpuSeconds).sum();
  }

  @Override
  public void close() {
    servers.forEach(ServerProcess::close);
    zooKeeper.close();
  }
}
