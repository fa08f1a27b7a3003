package io.rpmem.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A real ZooKeeper, from the jar on this JVM's class path or on another. Sessions may be as short
 * as a second, and outlast a restart.
 */
public final class ZooKeeperProcess extends Service {
  /** Returns once it serves. */
  public ZooKeeperProcess(Path folder) throws IOException {
    this(folder, Child.CLASS_PATH);
  }

  public ZooKeeperProcess(Path folder, String classPath) throws IOException {
    this(folder, classPath, "127.0.0.1");
  }

  public ZooKeeperProcess(Path folder, String classPath, String host) throws IOException {
    this(folder, classPath, host, freePort());
  }

  private ZooKeeperProcess(Path folder, String classPath, String host, int port)
      throws IOException {
    super(
        Child.javaCommand(
            classPath,
            "-Xmx512m",
            "org.apache.zookeeper.server.ZooKeeperServerMain",
            folder.resolve("zoo.cfg").toString()),
        host,
        port,
        folder.resolve("zookeeper.log"));
    Files.writeString(
        folder.resolve("zoo.cfg"),
        """
        clientPortAddress=%s
        clientPort=%d
        dataDir=%s
        tickTime=250
        maxSessionTimeout=20000
        admin.enableServer=false
        forceSync=no
        preAllocSize=64
        """
            .formatted(host, port, folder.resolve("zookeeper")));
    start();
  }

  public String url(String path) {
    return "zk://" + address() + path;
  }

  /** It listens before it has loaded its data. */
  @Override
  protected boolean isReady() {
    try (Socket socket = connect()) {
      socket.setSoTimeout(1_000);
      socket.getOutputStream().write("srvr".getBytes(US_ASCII));
      return new String(socket.getInputStream().readAllBytes(), US_ASCII).contains("Mode:");
    } catch (IOException notYet) {
      return false;
    }
  }
}
