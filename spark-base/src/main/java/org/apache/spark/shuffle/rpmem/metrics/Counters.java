package org.apache.spark.shuffle.rpmem.metrics;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A count for each {@link Metric}, and a histogram of how long reads waited. Not thread-safe. */
@SuppressWarnings("EnumOrdinal") // Only between a driver and its executors. Logs have the keys.
public final class Counters {
  /** The longest wait in each bucket: 0.1, 0.2, 0.5 ms and so on to 10 s, then any longer. */
  public static final List<Long> WAIT_LIMITS_MICROS =
      LongStream.concat(
              LongStream.iterate(100, decade -> decade * 10)
                  .flatMap(decade -> LongStream.of(decade, 2 * decade, 5 * decade))
                  .limit(16),
              LongStream.of(Long.MAX_VALUE))
          .boxed()
          .toList();

  private static final int FIRST_BUCKET = Metric.values().length;

  private static final List<String> KEYS =
      Stream.concat(
              Arrays.stream(Metric.values()).map(Metric::key),
              WAIT_LIMITS_MICROS.stream()
                  .map(limit -> limit == Long.MAX_VALUE ? "waitsLonger" : "waitsTo" + limit + "us"))
          .toList();

  final long[] counts;

  public Counters() {
    this(new long[KEYS.size()]);
  }

  Counters(long[] counts) {
    this.counts = counts;
  }

  /** Ignores keys that it does not know, which a later release may write. */
  public static Counters of(Map<String, Long> byKey) {
    return new Counters(
        KEYS.stream().map(byKey::get).mapToLong(count -> count == null ? 0 : count).toArray());
  }

  /** Leaves out what is zero. */
  public Map<String, Long> byKey() {
    Map<String, Long> byKey = new LinkedHashMap<>();
    for (int i = 0; i < counts.length; i++) {
      if (counts[i] != 0) {
        byKey.put(KEYS.get(i), counts[i]);
      }
    }
    return byKey;
  }

  public long get(Metric metric) {
    return counts[metric.ordinal()];
  }

  public Counters add(Metric metric, long amount) {
    counts[metric.ordinal()] += amount;
    return this;
  }

  public Counters add(Counters other) {
    for (int i = 0; i < counts.length; i++) {
      counts[i] += other.counts[i];
    }
    return this;
  }

  /** Counts one read, which was blocked for that long in all. */
  public Counters addRead(long waitMicros) {
    int bucket = 0;
    while (waitMicros > WAIT_LIMITS_MICROS.get(bucket)) {
      bucket++;
    }
    counts[FIRST_BUCKET + bucket]++;
    return add(Metric.READS, 1).add(Metric.WAIT_MICROS, waitMicros);
  }

  public long readsIn(int bucket) {
    return counts[FIRST_BUCKET + bucket];
  }

  /** The first bucket by which that percentage of the reads is reached. */
  public int waitBucket(int percent) {
    int bucket = 0;
    long reads = readsIn(0);
    while (reads * 100 < get(Metric.READS) * percent && bucket + 1 < WAIT_LIMITS_MICROS.size()) {
      reads += readsIn(++bucket);
    }
    return bucket;
  }

  public long readBytes() {
    return get(Metric.IN_PLACE_BYTES)
        + get(Metric.MAPPED_BYTES)
        + get(Metric.FABRIC_BYTES)
        + get(Metric.FILE_SYSTEM_BYTES);
  }
}
