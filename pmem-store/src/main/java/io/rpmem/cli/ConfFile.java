package io.rpmem.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingDouble;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** Reads {@link ServerOptions} from lines of {@code key = value}. */
final class ConfFile {
  private static final int MAX_BYTES = 1 << 16;
  private static final Pattern SETTING = Pattern.compile("([\\w.-]+)(?:\\s*[=:]|\\s|$)\\s*(.*)");

  /** A quoted or bare item, then a comma, a comment or the end. */
  private static final Pattern ITEM =
      Pattern.compile(
          "\\s*+(?:\"([^\"]*)\"|'([^']*)'|(?![\"'])([^,]*?))\\s*+(?:,|(?<![^\\s\"'])[#;].*|$)");

  private ConfFile() {}

  /**
   * Returns each flag's value, converted as on the command line.
   *
   * @throws IllegalArgumentException naming the line
   */
  static Map<String, Object> read(Path file) {
    Map<String, Object> values = new LinkedHashMap<>();
    Map<String, Integer> lineOf = new HashMap<>();
    CommandLine parser = new CommandLine(new ServerOptions());
    int number = 0;
    for (String typed : text(file).lines().toList()) {
      number++;
      String line = plain(typed);
      if (line.isEmpty() || line.startsWith("#") || line.startsWith(";")) {
        continue;
      }
      try {
        Matcher setting = SETTING.matcher(line);
        if (!setting.matches()) {
          throw new IllegalArgumentException("'%s' is not KEY = VALUE.".formatted(line));
        }
        OptionSpec option = option(parser.getCommandSpec(), setting.group(1));
        String flag = option.longestName();
        Integer earlier = lineOf.put(flag, number);
        if (earlier != null) {
          throw new IllegalArgumentException(
              "%s is also on line %d. Keep one.".formatted(key(option), earlier));
        }
        parser.parseArgs(flag + "=" + value(option, items(setting.group(2))));
        values.put(flag, option.getValue());
      } catch (IllegalArgumentException | ParameterException e) {
        throw new IllegalArgumentException(
            "%s, line %d: %s".formatted(file, number, e.getMessage()), e);
      }
    }
    return values;
  }

  private static String text(Path file) {
    try (InputStream in = new FileInputStream(file.toFile())) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new IllegalArgumentException(file + " is over 64 KiB, too long for --conf.");
      }
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw new IllegalArgumentException(file + " is not UTF-8 text. Save it as UTF-8.", e);
    } catch (IOException e) {
      throw new IllegalArgumentException("Cannot read --conf " + e.getMessage(), e);
    }
  }

  /** Undoes what editors and web pages add: byte order marks, odd spaces and curly quotes. */
  private static String plain(String line) {
    return line.replaceAll("\\p{Cf}", "")
        .replaceAll("\\p{Zs}", " ")
        .replaceAll("[\u201c\u201d]", "\"")
        .replaceAll("[\u2018\u2019]", "'")
        .strip();
  }

  private static OptionSpec option(CommandSpec spec, String key) {
    OptionSpec nearest =
        spec.options().stream()
            .max(comparingDouble(option -> likeness(letters(key(option)), letters(key))))
            .orElseThrow();
    if (!letters(key(nearest)).equals(letters(key))) {
      throw new IllegalArgumentException(
          "there is no key '%s'. The nearest is %s.".formatted(key, key(nearest)));
    }
    return nearest;
  }

  private static List<String> items(String value) {
    List<String> items = new ArrayList<>();
    Matcher item = ITEM.matcher(value).useTransparentBounds(true);
    for (int at = 0; at < value.length(); at = item.end()) {
      if (!item.region(at, value.length()).lookingAt()) {
        throw new IllegalArgumentException("the quotes in %s do not match.".formatted(value));
      }
      for (int group = 1; group <= 3; group++) {
        if (item.group(group) != null && !item.group(group).isBlank()) {
          items.add(item.group(group).strip());
        }
      }
    }
    return items;
  }

  private static String value(OptionSpec option, List<String> items) {
    String value = String.join(",", items);
    if (option.typeInfo().isBoolean()) {
      return switch (value.toLowerCase(Locale.ROOT)) {
        case "true", "yes", "on", "1" -> "true";
        case "false", "no", "off", "0" -> "false";
        default -> throw new IllegalArgumentException(key(option) + " must be true or false.");
      };
    }
    if (items.isEmpty()) {
      throw new IllegalArgumentException(key(option) + " has no value.");
    }
    // No shell expands ~ or $HOME here, and a service's working folder is not the file's.
    if (key(option).matches(".*-(dir|file)") && value.matches("(.*,)?\\s*+[^/].*")) {
      throw new IllegalArgumentException(
          "%s needs paths that start with /, not '%s'.".formatted(key(option), value));
    }
    return value;
  }

  private static String key(OptionSpec option) {
    return option.longestName().substring(2);
  }

  private static String letters(String key) {
    return key.toLowerCase(Locale.ROOT).replaceAll("[-_.]", "");
  }

  /** From 0 to 1: the share of their letters that are in a longest common subsequence. */
  private static double likeness(String a, String b) {
    int[][] common = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i < a.length(); i++) {
      for (int j = 0; j < b.length(); j++) {
        common[i + 1][j + 1] =
            a.charAt(i) == b.charAt(j)
                ? common[i][j] + 1
                : Math.max(common[i][j + 1], common[i + 1][j]);
      }
    }
    return 2.0 * common[a.length()][b.length()] / (a.length() + b.length());
  }
}
