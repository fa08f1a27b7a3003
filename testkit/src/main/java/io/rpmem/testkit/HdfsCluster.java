package io.rpmem.testkit;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A real NameNode and real DataNodes on loopback, each in a process of its own. */
public final class HdfsCluster implements AutoCloseable {
  private static final String SERVER = "org.apache.hadoop.hdfs.server.";

  private final List<Service> daemons = new ArrayList<>();
  private final Path folder;
  private final String classPath;
  private final List<String> jvmOptions;
  private final int port = Service.freePort();

  /**
   * Returns once every DataNode has registered.
   *
   * @param classPath has Hadoop's {@code hadoop-client-minicluster}, and what that needs
   */
  public HdfsCluster(Path folder, String classPath, int dataNodes, String... jvmOptions)
      throws IOException {
    this.folder = folder;
    this.classPath = classPath;
    this.jvmOptions = List.of(jvmOptions);
    Map<String, Object> nameNode =
        Map.of(
            "dfs.namenode.name.dir",
            folder.resolve("names").toUri(),
            "dfs.namenode.http-address",
            "127.0.0.1:0");
    try {
      List<String> format = command("namenode.NameNode", nameNode);
      format.add("-format");
      Child.output(format.toArray(String[]::new));
      spawn("namenode.NameNode", nameNode, port, "RPC up at");
      daemons.get(0).start();
      for (int i = 0; i < dataNodes; i++) {
        int dataPort = Service.freePort();
        spawn(
            "datanode.DataNode",
            Map.of(
                "dfs.datanode.data.dir",
                folder.resolve("blocks-" + i).toUri(),
                "dfs.datanode.hostname",
                "127.0.0.1",
                "dfs.datanode.address",
                "127.0.0.1:" + dataPort,
                "dfs.datanode.http.address",
                "127.0.0.1:0",
                "dfs.datanode.ipc.address",
                "127.0.0.1:0",
                // Deleted blocks go with a heartbeat.
                "dfs.heartbeat.interval",
                1),
            dataPort,
            "Successfully sent block report");
      }
      for (Service daemon : daemons) {
        daemon.start();
      }
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  public String uri() {
    return "hdfs://127.0.0.1:" + port;
  }

  public double cpuSeconds() {
    return daemons.stream().mapToDouble(Service::cpuSeconds).sum();
  }

  private void spawn(String mainClass, Map<String, Object> settings, int ownPort, String readyLine)
      throws IOException {
    var daemon =
        new Service(
            command(mainClass, settings),
            "127.0.0.1",
            ownPort,
            folder.resolve("daemon-" + daemons.size() + ".log")) {
          @Override
          protected boolean isReady() {
            return output().contains(readyLine);
          }
        };
    daemons.add(daemon);
    daemon.spawn();
  }

  private List<String> command(String mainClass, Map<String, Object> settings) {
    List<String> line =
        new ArrayList<>(
            List.of(
                Child.JAVA,
                "-Xmx512m",
                "-Dlog4j2.level=INFO",
                "--add-opens=java.base/java.lang=ALL-UNNAMED"));
    line.addAll(jvmOptions);
    line.addAll(List.of("-cp", classPath, SERVER + mainClass, "-Dfs.defaultFS=" + uri()));
    settings.forEach((key, value) -> line.add("-D" + key + "=" + value));
    return line;
  }

  @Override
  public void close() {
    daemons.forEach(Service::close);
    Folders.delete(folder);
  }
}
