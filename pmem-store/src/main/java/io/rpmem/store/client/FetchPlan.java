package io.rpmem.store.client;

/** What a fetch wants from one source, whose index in the fetch's list is {@code index}. */
record FetchPlan(int shuffleId, int startPartition, int endPartition, int index, Source source) {
  long[] mapIds() {
    return source.mapIds();
  }

  FetchException failure(long mapId, String reason, Throwable cause) {
    return new FetchException(
        index,
        mapId,
        "Cannot fetch map %d of shuffle %d from the store at %s: %s"
            .formatted(mapId, shuffleId, source.address(), reason),
        cause);
  }
}
