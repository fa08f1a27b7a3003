package io.rpmem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fits text from the store, the transport and other hosts for a server's operator to read. */
final class Wording {
  private static final String PREFIX = "spark.shuffle.rpmem.";

  /** Applied in order, so a phrase comes before the names in it. */
  private static final List<Map.Entry<String, String>> FLAGS =
      List.of(
          Map.entry(
              "each executor on a host needs two",
              "each application needs one, as does each copy under way"),
          Map.entry(PREFIX + "secretFile and the servers' --secret-file", "--secret-file"),
          Map.entry(" and " + PREFIX + "readBuffer", ""),
          Map.entry(PREFIX + "pool.dir", "--pool-dir"),
          Map.entry(PREFIX + "pool.size", "--pool-size"),
          Map.entry(PREFIX + "provider", "--provider"),
          Map.entry(PREFIX + "interface", "--interface"),
          Map.entry(PREFIX + "ports", "--fabric-ports"),
          Map.entry(PREFIX + "secretFile", "--secret-file"),
          Map.entry(PREFIX + "serverTimeout", "--timeout"),
          Map.entry("spark.network.timeout", "--timeout"),
          Map.entry("spark.local.dir", "--overflow-dir"));

  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  private Wording() {}

  /** Names flags where the layers that also run in Spark name its settings. */
  static String withFlags(String message) {
    String text = String.valueOf(message);
    for (Map.Entry<String, String> flag : FLAGS) {
      text = text.replace(flag.getKey(), flag.getValue());
    }
    return printable(text);
  }

  /** Spells out the characters that would start a line or steer a terminal. */
  static String printable(String text) {
    return UNPRINTABLE
        .matcher(text)
        .replaceAll(
            found -> Matcher.quoteReplacement("\\u%04x".formatted(found.group().codePointAt(0))));
  }

  /** Standard error for a log, which prints whole lines as strings. */
  static PrintStream log() {
    return new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8) {
      @Override
      public void print(String line) {
        // Stack traces are indented with tabs.
        super.print(withFlags(String.valueOf(line).replace("\t", "    ")));
      }
    };
  }
}
