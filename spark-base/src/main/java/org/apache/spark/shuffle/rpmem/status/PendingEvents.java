package org.apache.spark.shuffle.rpmem.status;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.shuffle.rpmem.ledger.Progress;
import org.apache.spark.shuffle.rpmem.metrics.Counters;
import org.apache.spark.shuffle.rpmem.metrics.ShuffleUse;
import org.apache.spark.shuffle.rpmem.metrics.StoreUse;
import org.apache.spark.shuffle.rpmem.metrics.TableReads;

/** What has happened since our last line in the event log. Any thread may call it. */
final class PendingEvents {
  private final Map<Integer, Counters> shuffles = new TreeMap<>();
  private final Map<Integer, Integer> stages = new HashMap<>();
  private final Map<String, StoreUse> stores = new TreeMap<>();
  private final Map<String, TableReads> tables = new TreeMap<>();

  /** The stage may be null. */
  synchronized void add(int shuffleId, Integer stage, Counters counters) {
    shuffles.computeIfAbsent(shuffleId, id -> new Counters()).add(counters);
    if (stage != null) {
      stages.put(shuffleId, stage);
    }
  }

  synchronized void add(TableReads reads) {
    tables.merge(reads.table(), reads, TableReads::plus);
  }

  synchronized void update(StoreUse store) {
    stores.put(store.name(), store);
  }

  synchronized Optional<Progress> take(long time) {
    if (shuffles.isEmpty() && stores.isEmpty() && tables.isEmpty()) {
      return Optional.empty();
    }
    List<ShuffleUse> uses = new ArrayList<>();
    shuffles.forEach(
        (id, counters) -> uses.add(new ShuffleUse(id, stages.get(id), counters.byKey())));
    var progress =
        new Progress(time, uses, List.copyOf(stores.values()), List.copyOf(tables.values()));
    shuffles.clear();
    stages.clear();
    stores.clear();
    tables.clear();
    return Optional.of(progress);
  }
}
