package io.rpmem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rpmem.cli.admin.DrainCommand;
import io.rpmem.cli.admin.StatusCommand;
import io.rpmem.cli.advise.AdviseCommand;
import io.rpmem.cli.doctor.DoctorCommand;
import io.rpmem.cli.perf.PerfCommand;
import io.rpmem.cli.server.ServerCommand;
import io.rpmem.cli.server.TrialCommand;
import io.rpmem.cli.text.TerminalText;
import io.rpmem.jni.NativeLibrary;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point of {@code bin/rpmem}. */
@Command(
    name = "rpmem",
    description = "Runs RPMem Shuffle's servers, sizes pools, and checks hosts and networks.",
    subcommands = {
      ServerCommand.class,
      TrialCommand.class,
      StatusCommand.class,
      DrainCommand.class,
      AdviseCommand.class,
      DoctorCommand.class,
      PerfCommand.class
    },
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    sortOptions = false,
    versionProvider = Main.Version.class,
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {"0:success", "1:failure", "2:wrong usage"})
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    configureLog(args.length == 0 ? "" : args[0]);
    System.exit(commandLine().setOut(new PrintWriter(System.out, true, UTF_8)).execute(args));
  }

  /** Must come before any class with a logger loads. The user's own -D options win. */
  private static void configureLog(String command) {
    boolean serves = command.equals("server") || command.equals("trial");
    Map.of(
            "defaultLogLevel", serves ? "info" : "warn",
            "showDateTime", String.valueOf(serves),
            "dateTimeFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
            "showShortLogName", "true",
            // These would log each attempt of an outage. The members package logs it once.
            "log.org.apache.zookeeper", "error",
            "log.org.apache.curator", "off")
        .forEach(
            (key, value) ->
                System.getProperties().putIfAbsent("org.slf4j.simpleLogger." + key, value));
    if (serves || Set.of("status", "drain").contains(command)) {
      System.setErr(TerminalText.log());
    }
  }

  static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExpandAtFiles(false)
        .setParameterExceptionHandler(Main::explainUsage)
        .setExecutionExceptionHandler(Main::explainFailure);
  }

  private static int explainUsage(ParameterException mistake, String[] unused) {
    CommandLine command = mistake.getCommandLine();
    command.getErr().println("rpmem: " + mistake.getMessage());
    UnmatchedArgumentException.printSuggestions(mistake, command.getErr());
    command.getErr().println("See: " + command.getCommandSpec().qualifiedName() + " --help");
    return ExitCode.USAGE;
  }

  private static int explainFailure(Exception failure, CommandLine command, ParseResult unused)
      throws Exception {
    if (!(failure instanceof IOException)) {
      throw failure;
    }
    // It may quote another host.
    command.getErr().println("rpmem: " + TerminalText.printable(failure.getMessage()));
    return ExitCode.SOFTWARE;
  }

  public static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() throws IOException {
      return new String[] {"rpmem " + NativeLibrary.buildId()};
    }
  }
}
