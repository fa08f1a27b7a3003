package io.rpmem.cli.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rpmem.cli.text.TerminalText;
import io.rpmem.client.members.Registration;
import io.rpmem.server.Server;
import io.rpmem.server.ServerConfig;
import io.rpmem.server.metrics.MetricsEndpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "server",
    description = {
      "Runs a store for the node and pool placements, until SIGTERM or SIGINT.",
      "It prints one line when it is ready, and logs to standard error."
    })
public final class ServerCommand implements Callable<Integer> {
  /** For leaving ZooKeeper and closing the pool, beyond the wait for writes under way. */
  private static final Duration TIME_TO_CLOSE = Duration.ofSeconds(30);

  private static final long LOOK_MILLIS = 500;

  @Spec private CommandSpec spec;

  @Option(
      names = "--conf",
      paramLabel = "FILE",
      description = {
        "Lines of KEY = VALUE, with the names of the flags below. A flag wins.",
        "Quotas and weights may also stand under [application NAME], and change with the file."
      })
  private Path conf;

  @Mixin private ServerOptions options;

  private final CountDownLatch signalled = new CountDownLatch(1);
  private final CompletableFuture<Integer> ended = new CompletableFuture<>();

  @Override
  public Integer call() {
    LiveLimits limits = readConf();
    if (options.poolDirs.isEmpty()) {
      throw new ParameterException(
          spec.commandLine(), "Give --pool-dir, or pool-dir in the file that --conf names.");
    }
    Runtime.getRuntime().addShutdownHook(new Thread(this::stop, "rpmem-stop"));
    try {
      serve(limits);
      ended.complete(ExitCode.OK);
    } catch (IOException | IllegalArgumentException e) {
      spec.commandLine().getErr().println("rpmem: " + TerminalText.printable(e.getMessage()));
    } catch (RuntimeException | LinkageError e) {
      LoggerFactory.getLogger(ServerCommand.class).error("The server failed", e);
    } finally {
      ended.complete(ExitCode.SOFTWARE);
    }
    return ended.join();
  }

  private LiveLimits readConf() {
    CommandLine command = spec.commandLine();
    Map<String, Object> flags = new HashMap<>();
    for (var given : command.getParseResult().matchedOptions()) {
      flags.put(given.longestName(), given.getValue());
    }
    try {
      ConfFile file = conf == null ? ConfFile.EMPTY : ConfFile.read(conf);
      file.values()
          .forEach(
              (flag, value) -> {
                if (!flags.containsKey(flag)) {
                  spec.findOption(flag).setValue(value);
                }
              });
      return new LiveLimits(conf, file, flags);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(command, TerminalText.printable(e.getMessage()), e);
    }
  }

  private void serve(LiveLimits limits) throws IOException {
    ServerConfig config =
        options.toConfig(spec.commandLine().getParseResult().hasMatchedOption("--pool-dir"));
    try (Server server = Server.start(config, limits.rules());
        MetricsEndpoint metrics =
            options.metricsPort == null
                ? null
                : MetricsEndpoint.start(server, options.metricsPort, options.peers);
        Registration registration =
            options.zooKeeper == null
                ? null
                : Registration.open(
                    options.zooKeeper,
                    server.address(),
                    config.access().secrets(),
                    options.timeout)) {
      if (registration != null) {
        server.collectBlocks(options.zooKeeper);
      }
      spec.commandLine()
          .getOut()
          .println(
              "rpmem server ready at %s: %s%s"
                  .formatted(
                      server.address(),
                      server.describe(),
                      metrics == null ? "" : ", metrics-port=" + metrics.port()));
      while (!awaitSignal()) {
        if (conf != null && limits.refresh()) {
          server.setLimits(limits.rules());
        }
      }
      LoggerFactory.getLogger(ServerCommand.class).info("Stopping");
    }
    LoggerFactory.getLogger(ServerCommand.class).info("Stopped");
  }

  /** False if it is time for another look at the conf file. */
  private boolean awaitSignal() {
    try {
      return signalled.await(LOOK_MILLIS, MILLISECONDS);
    } catch (InterruptedException e) {
      return true;
    }
  }

  /** After a signal the JVM would exit with 128 and the signal's number. Only halt overrides it. */
  private void stop() {
    signalled.countDown();
    long millis = options.timeout.plus(TIME_TO_CLOSE).toMillis();
    Integer status = ended.copy().completeOnTimeout(null, millis, MILLISECONDS).join();
    if (status == null) {
      LoggerFactory.getLogger(ServerCommand.class)
          .error("The server has not stopped after {} ms, and ends as if killed", millis);
    }
    Runtime.getRuntime().halt(status == null ? ExitCode.SOFTWARE : status);
  }
}
