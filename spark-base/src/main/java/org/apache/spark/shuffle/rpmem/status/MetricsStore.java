package org.apache.spark.shuffle.rpmem.status;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import org.apache.spark.shuffle.rpmem.ledger.Progress;
import org.apache.spark.shuffle.rpmem.ledger.Snapshot;
import org.apache.spark.shuffle.rpmem.metrics.Counters;
import org.apache.spark.shuffle.rpmem.metrics.Metric;
import org.apache.spark.shuffle.rpmem.metrics.MetricSource;
import org.apache.spark.shuffle.rpmem.metrics.ShuffleUse;
import org.apache.spark.shuffle.rpmem.metrics.StoreUse;

/** The sum of an application's metrics, in bounded memory. Any thread may call it. */
public final class MetricsStore {
  static final int MAX_SHUFFLES = 1000;
  static final int MAX_GONE_STORES = 100;

  private static final class Shuffle {
    final Counters counters = new Counters();
    Integer stage;
  }

  private final Counters totals = new Counters();
  private final Map<Integer, Shuffle> shuffles = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<String, StoreUse> stores = new HashMap<>();
  private final Set<String> goneStores = new LinkedHashSet<>();
  final TableStore tables = new TableStore();
  private final Timeline timeline = new Timeline();
  private long poolBytes;
  private long overflowBytes;

  /** Replays a line of an event log. */
  public synchronized void add(Progress progress) {
    progress.shuffles().forEach(use -> add(use.id(), use.stage(), Counters.of(use.figures())));
    progress.stores().forEach(store -> update(progress.time(), store));
    progress.tables().forEach(tables::add);
  }

  /** The stage may be null. The shuffle that has been idle longest makes room. */
  synchronized void add(int shuffleId, Integer stage, Counters counters) {
    totals.add(counters);
    Shuffle shuffle = shuffles.computeIfAbsent(shuffleId, id -> new Shuffle());
    shuffle.counters.add(counters);
    if (stage != null) {
      shuffle.stage = stage;
    }
    if (shuffles.size() > MAX_SHUFFLES) {
      shuffles.remove(shuffles.keySet().iterator().next());
    }
  }

  /**
   * Returns the store as it is now kept, or nothing if there is no news for the log. What other
   * applications do on a server is none, or a small application's log would grow with their work.
   */
  synchronized Optional<StoreUse> update(long time, StoreUse sample) {
    StoreUse before = stores.get(sample.name());
    StoreUse now = before == null ? sample : sample.after(before);
    // An executor never returns, but its last report may arrive after the news of its end.
    if (before != null && before.gone() && !before.server()) {
      return Optional.empty();
    }
    stores.put(now.name(), now);
    tables.update(now);
    if (before != null && now.differsOnlyInOthersUse(before)) {
      return Optional.empty();
    }
    poolBytes += now.ownBytes() - (before == null ? 0 : before.ownBytes());
    overflowBytes += now.overflowBytes() - (before == null ? 0 : before.overflowBytes());
    timeline.add(new Snapshot.Point(time, poolBytes, overflowBytes));
    goneStores.remove(now.name());
    if (now.gone() && goneStores.add(now.name()) && goneStores.size() > MAX_GONE_STORES) {
      String oldest = goneStores.iterator().next();
      goneStores.remove(oldest);
      stores.remove(oldest);
    }
    return Optional.of(now);
  }

  synchronized Optional<StoreUse> store(String name) {
    return Optional.ofNullable(stores.get(name));
  }

  /** The application's totals, for the driver's metrics system. */
  MetricSource totalsSource() {
    var source = new MetricSource("rpmem.application");
    for (Metric metric : Metric.values()) {
      source.addGauge(metric.key(), () -> read(() -> totals.get(metric)));
    }
    source.addGauge("poolUsedBytes", () -> read(() -> poolBytes));
    source.addGauge("overflowUsedBytes", () -> read(() -> overflowBytes));
    return source;
  }

  private synchronized long read(LongSupplier value) {
    return value.getAsLong();
  }

  public synchronized Snapshot snapshot() {
    List<ShuffleUse> listed = new ArrayList<>();
    shuffles.forEach((id, it) -> listed.add(new ShuffleUse(id, it.stage, it.counters.byKey())));
    listed.sort(Comparator.comparingInt(ShuffleUse::id).reversed());
    return new Snapshot(
        totals.byKey(), listed, List.copyOf(stores.values()), timeline.points(), tables.tables());
  }
}
