package io.rpmem.cli.server;

import io.rpmem.client.members.HostPort;
import io.rpmem.store.pool.PrivateFiles;
import java.io.File;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.zookeeper.server.PurgeTxnLog;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import picocli.CommandLine.Unmatched;

@Command(
    name = "trial",
    description = {
      "Runs a ZooKeeper and a server on loopback, to try rpmem:// on one machine.",
      "It takes the flags of `rpmem server` too. Its files are there again at the next start."
    })
public final class TrialCommand implements Callable<Integer> {
  private static final int TICK_MILLIS = 2000;
  private static final int KEPT_SNAPSHOTS = 3;

  @Spec private CommandSpec spec;

  @Option(
      names = "--dir",
      paramLabel = "PATH",
      description = "The folder for all its data (default: ~/.local/state/rpmem/trial).")
  private Path folder;

  @Option(
      names = "--zookeeper-port",
      paramLabel = "PORT",
      converter = ServerOptions.Port.class,
      description = "ZooKeeper's port; 0 is any free one (default: 2181).")
  private int port = 2181;

  @Option(
      names = "--pool-size",
      paramLabel = "SIZE",
      description = "More overflows to the same folder (default: 1g).")
  private String poolSize = "1g";

  @Unmatched private List<String> serverFlags = new ArrayList<>();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Path home =
        folder != null
            ? folder.toAbsolutePath()
            : DefaultOverflow.in(System.getenv()).resolveSibling("trial");
    Path tree = home.resolve("zookeeper");
    PrivateFiles.createDirectories(tree, "--dir");
    // Two ZooKeepers would spoil each other's log.
    try (FileChannel lock =
        FileChannel.open(
            tree.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      if (lock.tryLock() == null) {
        throw new IOException(
            "Another trial runs in %s. Stop it, or change --dir.".formatted(home));
      }
      ServerCnxnFactory zooKeeper = startZooKeeper(tree.toFile());
      try {
        return serve(
            home,
            "zk://%s/rpmem"
                .formatted(
                    new HostPort(
                        InetAddress.getLoopbackAddress().getHostAddress(),
                        zooKeeper.getLocalPort())));
      } finally {
        zooKeeper.shutdown();
      }
    }
  }

  private ServerCnxnFactory startZooKeeper(File data) throws IOException, InterruptedException {
    ServerCnxnFactory listener;
    try {
      listener =
          ServerCnxnFactory.createFactory(
              new InetSocketAddress(InetAddress.getLoopbackAddress(), port),
              /* maxClientCnxns= */ 0);
    } catch (BindException e) {
      throw new IOException(
          "Cannot listen on port %d (%s). Stop what has that port, or change --zookeeper-port."
              .formatted(port, e.getMessage()),
          e);
    }
    PurgeTxnLog.purge(data, data, KEPT_SNAPSHOTS);
    listener.startup(new ZooKeeperServer(data, data, TICK_MILLIS));
    return listener;
  }

  private int serve(Path home, String zkUrl) {
    List<String> flags =
        new ArrayList<>(
            List.of(
                "--pool-dir=" + home.resolve("pool"),
                "--pool-size=" + poolSize,
                "--overflow-dir=" + home.resolve("overflow"),
                "--zookeeper=" + zkUrl));
    flags.addAll(serverFlags);
    CommandLine trial = spec.commandLine();
    trial
        .getOut()
        .println(
            "Use this trial with fs.rpmem.servers=%s and fs.rpmem.replicas=1".formatted(zkUrl));
    return new CommandLine(new ServerCommand())
        .setExpandAtFiles(false)
        .setParameterExceptionHandler(trial.getParameterExceptionHandler())
        .setOut(trial.getOut())
        .execute(flags.toArray(String[]::new));
  }
}
