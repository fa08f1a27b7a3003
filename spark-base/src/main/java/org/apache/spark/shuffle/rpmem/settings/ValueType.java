package org.apache.spark.shuffle.rpmem.settings;

import io.rpmem.transport.PortRange;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.network.util.JavaUtils;

/**
 * The values that a setting takes.
 *
 * @param accepted ends the sentence "Set it to", and stands in the reference page
 * @param form what an error adds about how to write one, or nothing
 * @param parser throws {@link IllegalArgumentException} for any other text
 */
record ValueType<T>(String accepted, String form, Function<String, T> parser) {
  static final ValueType<Boolean> FLAG = oneOf(true, false);

  static final ValueType<Long> SIZE = size("a size above zero", 1, Long.MAX_VALUE);

  static final ValueType<PortRange> PORTS =
      new ValueType<>(
          "a range such as 41000-41099",
          ", with two ports for each executor on a host",
          ValueType::ports);

  static <T> ValueType<T> of(String accepted, Function<String, T> parser) {
    return new ValueType<>(accepted, "", parser);
  }

  static ValueType<List<String>> list(String ofWhat) {
    return of(
        ofWhat + ", separated by commas",
        text ->
            Arrays.stream(text.split(",", -1))
                .map(String::strip)
                .filter(entry -> !entry.isEmpty())
                .toList());
  }

  /** Each choice is typed as it prints, in any letter case. */
  @SafeVarargs
  static <T> ValueType<T> oneOf(T... choices) {
    Map<String, T> byName = new LinkedHashMap<>();
    for (T choice : choices) {
      byName.put(choice.toString().toLowerCase(Locale.ROOT), choice);
    }
    return of(
        String.join(", ", byName.keySet()).replaceFirst(", (?=[^,]*$)", " or "),
        text -> {
          T choice = byName.get(text.toLowerCase(Locale.ROOT));
          require(choice != null);
          return choice;
        });
  }

  static ValueType<Integer> countUpTo(int most) {
    return of(
        "a whole number from 1 to " + most,
        text -> {
          int count = Integer.parseInt(text);
          require(1 <= count && count <= most);
          return count;
        });
  }

  static ValueType<Long> sizeUpTo(long mostMib) {
    return size("a size from 1m to " + mostMib + "m", 1 << 20, mostMib << 20);
  }

  /** A number with no unit is seconds. */
  static ValueType<Duration> timeUpTo(Duration most) {
    return new ValueType<>(
        "a time from 1s to " + most.toHours() + "h",
        ": a whole number with a unit, such as 30s or 10m",
        text -> {
          Duration time =
              Duration.ofMillis(
                  JavaUtils.timeStringAsMs(text.matches("\\d+") ? text + "s" : joinUnit(text)));
          require(time.toSeconds() >= 1 && time.compareTo(most) <= 0);
          return time;
        });
  }

  private static ValueType<Long> size(String accepted, long leastBytes, long mostBytes) {
    return new ValueType<>(
        accepted,
        ": a whole number with a unit, such as 64m or 8g",
        text -> {
          long bytes = JavaUtils.byteStringAsBytes(joinUnit(text));
          require(leastBytes <= bytes && bytes <= mostBytes);
          return bytes;
        });
  }

  private static PortRange ports(String text) {
    PortRange range = PortRange.parse(text);
    require(range.first() < range.last());
    return range;
  }

  private static String joinUnit(String text) {
    return text.replaceFirst("(?<=\\d)\\s+(?=\\p{Alpha})", "");
  }

  static void require(boolean accepted) {
    if (!accepted) {
      throw new IllegalArgumentException("not among the accepted values");
    }
  }
}
