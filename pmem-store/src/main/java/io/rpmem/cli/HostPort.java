package io.rpmem.cli;

import io.netty.util.NetUtil;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Where {@code rpmem perf} listens. It takes the next port too, so the last is not allowed. */
record HostPort(String host, int port) {
  static final int DEFAULT_PORT = 41000;

  private static final Pattern SYNTAX =
      Pattern.compile("(?:\\[([^\\]]+)]|([^\\s:\\[\\]]+))(?::([0-9]{1,5}))?");

  @Override
  public String toString() {
    return NetUtil.toSocketAddressString(host, port);
  }

  static final class Converter implements ITypeConverter<HostPort> {
    @Override
    public HostPort convert(String typed) {
      String text = typed.strip();
      Matcher parts = SYNTAX.matcher(text);
      if (parts.matches()) {
        int port = parts.group(3) == null ? DEFAULT_PORT : Integer.parseInt(parts.group(3));
        if (port < 65535) {
          return new HostPort(parts.group(parts.group(1) == null ? 2 : 1), port);
        }
      } else if (NetUtil.isValidIpV6Address(text)) {
        return new HostPort(text, DEFAULT_PORT);
      }
      throw new TypeConversionException(
          "'%s' is not HOST, HOST:PORT or [IPV6]:PORT with a port below 65535.".formatted(typed));
    }
  }
}
