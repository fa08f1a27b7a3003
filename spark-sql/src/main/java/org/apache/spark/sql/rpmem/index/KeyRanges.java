package org.apache.spark.sql.rpmem.index;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Serializable;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A set of keys, as ranges that neither overlap nor are empty. A key is held as a text of one
 * character for each byte, which compares as the bytes do.
 *
 * @param ends the end of each range, which is not in it, by its start
 */
record KeyRanges(NavigableMap<String, String> ends) implements Serializable {
  /** Joins those that overlap. Each is a start and an end. */
  static KeyRanges of(Stream<Map.Entry<String, String>> ranges) {
    NavigableMap<String, String> ends = new TreeMap<>();
    ranges
        .filter(range -> range.getKey().compareTo(range.getValue()) < 0)
        .sorted(Map.Entry.comparingByKey())
        .forEachOrdered(
            range -> {
              var last = ends.lastEntry();
              boolean joins = last != null && last.getValue().compareTo(range.getKey()) >= 0;
              ends.merge(joins ? last.getKey() : range.getKey(), range.getValue(), KeyRanges::max);
            });
    return new KeyRanges(ends);
  }

  static KeyRanges between(String start, String end) {
    return of(Stream.of(Map.entry(start, end)));
  }

  static String text(byte[] key) {
    return new String(key, ISO_8859_1);
  }

  /** The least text that comes after a key. */
  static String after(String key) {
    return key + '\0';
  }

  KeyRanges or(KeyRanges other) {
    return of(Stream.concat(ends.entrySet().stream(), other.ends.entrySet().stream()));
  }

  KeyRanges and(KeyRanges other) {
    return of(
        ends.entrySet().stream().flatMap(range -> other.within(range.getKey(), range.getValue())));
  }

  /** Whether any key from the first to the last is in the set. */
  boolean overlaps(String first, String last) {
    var range = ends.floorEntry(last);
    return range != null && range.getValue().compareTo(first) > 0;
  }

  private Stream<Map.Entry<String, String>> within(String start, String end) {
    return ends
        .subMap(Objects.requireNonNullElse(ends.floorKey(start), start), end)
        .entrySet()
        .stream()
        .map(range -> Map.entry(max(range.getKey(), start), min(range.getValue(), end)));
  }

  private static String max(String a, String b) {
    return a.compareTo(b) > 0 ? a : b;
  }

  private static String min(String a, String b) {
    return a.compareTo(b) < 0 ? a : b;
  }
}
