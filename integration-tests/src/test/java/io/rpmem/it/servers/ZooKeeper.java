package io.rpmem.it.servers;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A standalone ZooKeeper, run from its own jar in Spark's {@code jars} folder. */
public final class ZooKeeper extends Service {
  ZooKeeper(Path sparkHome, Path folder, int port) throws IOException {
    super(command(sparkHome, folder), "127.0.0.1", port, folder.resolve("zookeeper.log"));
    Files.write(
        folder.resolve("zoo.cfg"),
        List.of(
            "dataDir=" + folder.resolve("zookeeper"),
            "clientPortAddress=127.0.0.1",
            "clientPort=" + port,
            "tickTime=500"));
  }

  private static List<String> command(Path sparkHome, Path folder) {
    return List.of(
        System.getProperty("java.home") + "/bin/java",
        "-Dzookeeper.admin.enableServer=false",
        "-cp",
        sparkHome.resolve("jars") + "/*",
        "org.apache.zookeeper.server.ZooKeeperServerMain",
        folder.resolve("zoo.cfg").toString());
  }

  public String url() {
    return "zk://" + address() + "/rpmem/test";
  }
}
