package org.apache.spark.shuffle.rpmem.settings;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.JavaUtils;
import scala.Tuple2;

/** The values under our prefix, as people type them: in any letter case, with spaces around. */
final class SettingValues {
  private static final String PREFIX = "spark.shuffle.rpmem.";
  private static final Pattern PORTS = Pattern.compile("(\\d{1,5})\\s*[-:]\\s*(\\d{1,5})");
  private static final int MAX_PORT = 65535;

  private final Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Set<String> known = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final List<String> ignored = new ArrayList<>();

  SettingValues(SparkConf conf) {
    for (Tuple2<String, String> entry : conf.getAll()) {
      String key = entry._1().strip();
      if (key.toLowerCase(Locale.ROOT).startsWith(PREFIX)) {
        String value = entry._2().strip();
        String other = values.put(key.substring(PREFIX.length()), value);
        if (other != null && !other.equals(value)) {
          throw new IllegalArgumentException(
              key + " is set twice, in different letter case. Remove one of the two.");
        }
      }
    }
  }

  String text(String name, String otherwise) {
    known.add(name);
    String value = values.getOrDefault(name, "");
    return value.isEmpty() ? otherwise : value;
  }

  List<String> list(String name) {
    return Arrays.stream(text(name, "").split(",", -1))
        .map(String::strip)
        .filter(entry -> !entry.isEmpty())
        .toList();
  }

  boolean flag(String name, boolean otherwise) {
    return switch (text(name, String.valueOf(otherwise)).toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw invalid(name, "true or false");
    };
  }

  long bytes(String name, long otherwise, long min, long max) {
    String text = text(name, "");
    if (text.isEmpty()) {
      return otherwise;
    }
    long bytes;
    try {
      bytes = JavaUtils.byteStringAsBytes(joinUnit(text));
    } catch (IllegalArgumentException e) {
      throw invalid(name, "a whole number with a unit, such as 64m or 8g");
    }
    if (bytes < min || bytes > max) {
      throw invalid(
          name,
          max == Long.MAX_VALUE
              ? "a size above zero, such as 8g"
              : "a size from " + (min >> 20) + "m to " + (max >> 20) + "m");
    }
    return bytes;
  }

  /** A number with no unit is seconds. */
  Duration duration(String name, Duration otherwise, Duration max) {
    String text = text(name, "");
    if (text.isEmpty()) {
      return otherwise;
    }
    Duration duration;
    try {
      duration =
          Duration.ofMillis(
              JavaUtils.timeStringAsMs(text.matches("\\d+") ? text + "s" : joinUnit(text)));
    } catch (IllegalArgumentException e) {
      throw invalid(name, "a whole number with a unit, such as 30s or 10m");
    }
    if (duration.toSeconds() < 1 || duration.compareTo(max) > 0) {
      throw invalid(name, "a time from 1s to " + max.toHours() + "h");
    }
    return duration;
  }

  private static String joinUnit(String text) {
    return text.replaceFirst("(?<=\\d)\\s+(?=\\p{Alpha})", "");
  }

  int count(String name, int otherwise, int max) {
    String text = text(name, String.valueOf(otherwise));
    int count = text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
    if (count < 1 || count > max) {
      throw invalid(name, "a whole number from 1 to " + max);
    }
    return count;
  }

  /** Returns the first and the last port, or two zeros for any free port. */
  int[] ports(String name) {
    String text = text(name, "");
    if (text.isEmpty()) {
      return new int[2];
    }
    Matcher range = PORTS.matcher(text);
    if (range.matches()) {
      int first = Integer.parseInt(range.group(1));
      int last = Integer.parseInt(range.group(2));
      if (0 < first && first < last && last <= MAX_PORT) {
        return new int[] {first, last};
      }
    }
    throw invalid(name, "a range with two ports for each executor on a host, such as 41000-41099");
  }

  IllegalArgumentException invalid(String name, String wanted) {
    return new IllegalArgumentException(
        PREFIX + name + " is '" + values.get(name) + "'. Set it to " + wanted + ".");
  }

  static IllegalArgumentException missing(String name, String neededBy, String wanted) {
    return new IllegalArgumentException(
        PREFIX + neededBy + " needs " + PREFIX + name + ". Set it to " + wanted + ".");
  }

  /** Passes over a setting, with a warning if it is set. */
  void ignore(String name, String reason) {
    if (!text(name, "").isEmpty()) {
      ignored.add(PREFIX + name + " is ignored: " + reason + ".");
    }
  }

  /** Call after every setting has been read. */
  List<String> warnings() {
    List<String> warnings = new ArrayList<>(ignored);
    for (String name : values.keySet()) {
      if (!known.contains(name)) {
        warnings.add(
            "%s is not a setting and is ignored. The nearest is %s."
                .formatted(PREFIX + name, PREFIX + nearest(name)));
      }
    }
    return List.copyOf(warnings);
  }

  private String nearest(String name) {
    LevenshteinDistance distance = LevenshteinDistance.getDefaultInstance();
    return Collections.min(known, Comparator.comparing(other -> distance.apply(name, other)));
  }
}
