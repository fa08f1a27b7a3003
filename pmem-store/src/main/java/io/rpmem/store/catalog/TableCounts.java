package io.rpmem.store.catalog;

import io.rpmem.store.protocol.CacheUse;
import java.util.concurrent.atomic.LongAdder;

/**
 * The use of the cached objects that have one label. Their cache's lock guards all but the hits.
 */
final class TableCounts {
  final String table;
  final LongAdder hits = new LongAdder();
  long objects;
  long bytes;
  long misses;
  long evictions;

  TableCounts(String table) {
    this.table = table;
  }

  CacheUse snapshot() {
    return new CacheUse(table, bytes, hits.sum(), misses, evictions);
  }
}
