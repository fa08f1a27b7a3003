package io.rpmem.cli.server;

import io.rpmem.cli.options.ByteSize;
import io.rpmem.cli.options.DurationConverter;
import io.rpmem.cli.options.FlagParser;
import io.rpmem.client.members.HostPort;
import io.rpmem.client.members.Registration;
import io.rpmem.server.ServerConfig;
import io.rpmem.server.clientdata.ClientData;
import io.rpmem.transport.PortRange;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** A server's settings. Each is a flag, and a key of the conf file. */
final class ServerOptions {
  @Option(
      names = "--pool-dir",
      paramLabel = "PATH",
      split = ",",
      converter = Text.class,
      description = "Directories or DAX devices that hold the pool. Required.")
  List<String> poolDirs = List.of();

  @Option(
      names = "--pool-size",
      paramLabel = "SIZE",
      converter = ByteSize.class,
      description = "Such as 64g. Not needed for an existing pool, or for whole DAX devices.")
  long poolBytes;

  @Option(
      names = "--overflow-dir",
      paramLabel = "PATH",
      split = ",",
      converter = Text.class,
      description =
          "Where data goes when the pool is full (default: ~/.local/state/rpmem/overflow).")
  List<String> overflowDirs = List.of();

  @Option(
      names = "--client-data",
      paramLabel = "auto|accept|refuse",
      converter = ClientDataChoice.class,
      description =
          "Whether to take files and the Java client's data. auto refuses them where a reboot would"
              + " lose them.")
  ClientData clientData;

  @Option(
      names = "--host",
      paramLabel = "HOST",
      converter = Host.class,
      description = "The address to listen on, as clients know it (default: 127.0.0.1).")
  String host = "127.0.0.1";

  @Option(
      names = "--port",
      paramLabel = "PORT",
      converter = Port.class,
      description = "The control port; 0 is any free one (default: " + HostPort.DEFAULT_PORT + ").")
  int port = HostPort.DEFAULT_PORT;

  @Option(
      names = "--provider",
      paramLabel = "NAME",
      converter = Text.class,
      description = "The libfabric provider: auto (the default), verbs or tcp.")
  String provider = "auto";

  @Option(
      names = "--interface",
      paramLabel = "NAME|SUBNET",
      split = ",",
      converter = Text.class,
      description = "The cards to choose from, best first.")
  List<String> interfaces = List.of();

  @Option(
      names = "--fabric-ports",
      paramLabel = "FIRST-LAST",
      converter = Ports.class,
      description =
          "Ports for data, one for each application and copy under way (default: any free ones).")
  PortRange fabricPorts = PortRange.ANY;

  @Option(
      names = "--secret-file",
      paramLabel = "FILE",
      converter = Text.class,
      description = "Secrets, one on each line. A client must know one of them.")
  String secretFile;

  @Option(names = "--insecure", description = "Allows a --host beyond loopback with no secret.")
  boolean insecure;

  @Option(
      names = "--max-connections",
      paramLabel = "COUNT",
      converter = Count.class,
      description = "Control connections; further ones are refused (default: 4096).")
  int maxConnections = 4096;

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      converter = DurationConverter.class,
      description = "How long a peer, or ZooKeeper, may stay silent (default: 10s).")
  Duration timeout = Duration.ofSeconds(10);

  @Option(
      names = "--repair-delay",
      paramLabel = "TIME",
      converter = DurationConverter.class,
      description = "How long a server may be away before its copies are remade (default: 30s).")
  Duration repairDelay = Duration.ofSeconds(30);

  @Option(
      names = "--zookeeper",
      paramLabel = "zk://HOST:PORT/PATH",
      converter = ZooKeeper.class,
      description = "Lists this server there while it runs.")
  String zooKeeper;

  @Option(
      names = "--metrics-port",
      paramLabel = "PORT",
      converter = Port.class,
      description = "Serves /metrics, /health and /ready there, with no secret (default: off).")
  Integer metricsPort;

  @Option(
      names = "--peers",
      paramLabel = "HOST:PORT",
      split = ",",
      converter = FlagParser.Address.class,
      description = "The pool's servers. After a start, /ready fails until none lacks a copy.")
  List<HostPort> peers = List.of();

  @Mixin LimitOptions limits = new LimitOptions();

  /** {@code typedPool} is whether the pool was named on the command line, and not in a file. */
  ServerConfig toConfig(boolean typedPool) throws IOException {
    return new ServerConfig(
        poolDirs,
        poolBytes,
        overflowDirs.isEmpty()
            ? List.of(DefaultOverflow.in(System.getenv()))
            : overflowDirs.stream().map(Path::of).toList(),
        host,
        port,
        provider,
        interfaces,
        fabricPorts,
        Optional.ofNullable(secretFile).map(Path::of),
        insecure,
        maxConnections,
        timeout,
        repairDelay,
        clientData(typedPool),
        overflowDirs.isEmpty() ? DefaultOverflow.former(Path.of("/var/tmp")) : Optional.empty());
  }

  /** Whoever types a pool for a server that only this machine reaches is trying it out. */
  ClientData clientData(boolean typedPool) {
    if (clientData != null) {
      return clientData;
    }
    try {
      boolean trial = typedPool && InetAddress.getByName(host).isLoopbackAddress();
      return trial ? ClientData.TRIAL : ClientData.AUTO;
    } catch (UnknownHostException explainedAtStart) {
      return ClientData.AUTO;
    }
  }

  static int number(String typed, int least, int most) {
    String text = typed.strip();
    if (text.matches("[0-9]{1,9}")) {
      int number = Integer.parseInt(text);
      if (number >= least && number <= most) {
        return number;
      }
    }
    throw new TypeConversionException(
        "'%s' is not a whole number from %d to %d.".formatted(typed, least, most));
  }

  static final class Text implements ITypeConverter<String> {
    @Override
    public String convert(String typed) {
      if (typed.isBlank()) {
        throw new TypeConversionException("the value is empty.");
      }
      return typed.strip();
    }
  }

  static final class ClientDataChoice implements ITypeConverter<ClientData> {
    @Override
    public ClientData convert(String typed) {
      return Stream.of(ClientData.AUTO, ClientData.ACCEPT, ClientData.REFUSE)
          .filter(choice -> choice.name().equalsIgnoreCase(typed.strip()))
          .findAny()
          .orElseThrow(
              () ->
                  new TypeConversionException(
                      "'%s' is not auto, accept or refuse.".formatted(typed)));
    }
  }

  static final class Host implements FlagParser<String> {
    @Override
    public String parse(String typed) {
      HostPort address = HostPort.parse(typed, -1);
      if (address.port() >= 0) {
        throw new TypeConversionException("'%s' has a port. Give that as --port.".formatted(typed));
      }
      return address.host();
    }
  }

  static final class Port implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String typed) {
      return number(typed, 0, 65535);
    }
  }

  static final class Count implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String typed) {
      return number(typed, 1, 1_000_000);
    }
  }

  static final class Ports implements FlagParser<PortRange> {
    @Override
    public PortRange parse(String typed) {
      return PortRange.parse(typed);
    }
  }

  static final class ZooKeeper implements FlagParser<String> {
    @Override
    public String parse(String typed) {
      Registration.check(typed);
      return typed;
    }
  }
}
