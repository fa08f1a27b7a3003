package io.rpmem.store.client;

import java.util.ArrayList;
import java.util.List;

/** What a fetch wants from one source, whose index in the fetch's list is {@code index}. */
record FetchPlan(int shuffleId, int startPartition, int endPartition, int index, Source source) {
  /** One plan for each source that has a map. */
  static List<FetchPlan> of(
      int shuffleId, int startPartition, int endPartition, List<Source> sources) {
    if (startPartition < 0 || endPartition < startPartition) {
      throw new IllegalArgumentException(
          "Partitions must rise from 0, not run from " + startPartition + " to " + endPartition);
    }
    List<FetchPlan> plans = new ArrayList<>(sources.size());
    int index = 0;
    for (Source source : sources) {
      if (source.mapIds().length > 0) {
        plans.add(new FetchPlan(shuffleId, startPartition, endPartition, index, source));
      }
      index++;
    }
    return plans;
  }

  long[] mapIds() {
    return source.mapIds();
  }

  FetchException failure(long mapId, String reason, Throwable cause) {
    return new FetchException(index, mapId, message(mapId, reason), cause, false);
  }

  /** The store has answered that it cannot give the map. */
  FetchException unavailable(long mapId, String reason) {
    return new FetchException(index, mapId, message(mapId, reason), null, true);
  }

  private String message(long mapId, String reason) {
    return "Cannot fetch map %d of shuffle %d from the store at %s: %s"
        .formatted(mapId, shuffleId, source.address(), reason);
  }
}
