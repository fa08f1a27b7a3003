package io.rpmem.cli.admin;

import io.rpmem.cli.options.Seconds;
import io.rpmem.cli.options.Usage;
import io.rpmem.store.cluster.ServerAdmin;
import io.rpmem.store.members.HostPort;
import io.rpmem.store.protocol.ServerStatus;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "drain",
    description = {
      "Stops new writes to a server, and waits until other servers hold what it has.",
      "The server goes on draining until it is restarted, or the drain is cancelled."
    })
public final class DrainCommand implements Callable<Integer> {
  private static final long POLL_MILLIS = 500;

  @Spec private CommandSpec spec;

  @Parameters(paramLabel = "HOST:PORT", converter = Address.class, description = "The server.")
  private HostPort server;

  @Option(names = "--cancel", description = "Lets the server take writes again.")
  private boolean cancel;

  @Option(
      names = "--wait",
      paramLabel = "TIME",
      converter = Seconds.class,
      description = "How long to wait before failing (default: 30m).")
  private Duration patience = Duration.ofMinutes(30);

  @Mixin private AdminOptions options;

  @Override
  public Integer call() throws IOException, InterruptedException {
    PrintWriter out = spec.commandLine().getOut();
    try (ServerAdmin admin = options.connect()) {
      ServerStatus status = admin.drain(server, !cancel);
      if (cancel) {
        out.println(server + " takes writes again.");
      } else {
        await(admin, status, out);
        out.println(server + " is drained, and can be stopped.");
      }
    }
    return ExitCode.OK;
  }

  private void await(ServerAdmin admin, ServerStatus first, PrintWriter out)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    long printed = -1;
    for (ServerStatus status = first; status.draining(); status = admin.status(server)) {
      long left = status.underReplicatedMaps();
      if (left == 0) {
        return;
      }
      if (left != printed) {
        out.println("Maps and writes that still need %s: %d".formatted(server, left));
        printed = left;
      }
      if (System.nanoTime() - start > patience.toNanos()) {
        throw new IOException(
            ("%s is still needed, and goes on draining. A map can leave only if a server of its"
                    + " application is up and lacks it, so a node daemon's stay until they are"
                    + " freed. Add a server, raise --wait, or use --cancel.")
                .formatted(server));
      }
      Thread.sleep(POLL_MILLIS);
    }
    throw new IOException(
        server + " is no longer draining: it was restarted, or the drain was cancelled.");
  }

  static final class Address implements ITypeConverter<HostPort> {
    @Override
    public HostPort convert(String typed) {
      return Usage.convert(() -> HostPort.parse(typed));
    }
  }
}
