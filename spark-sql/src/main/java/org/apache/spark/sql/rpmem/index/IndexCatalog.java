package org.apache.spark.sql.rpmem.index;

import java.io.IOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Remembers which indexes each table has, so that few queries have to ask its file system. What is
 * out of date here makes a query slower, and never wrong. Any thread may call it.
 */
public final class IndexCatalog {
  private static final Logger LOG = LoggerFactory.getLogger(IndexCatalog.class);
  private static final long FRESH_NANOS = TimeUnit.MINUTES.toNanos(1);
  private static final int MAX_TABLES = 256;

  private record Listing(long atNanos, Map<IndexFolder.Generation, IndexReader> indexes) {}

  private final Map<Path, Listing> tables = Collections.synchronizedMap(new LRUMap<>(MAX_TABLES));

  List<IndexReader> indexes(Path table, Supplier<Configuration> conf) {
    Listing known = tables.get(table);
    if (known == null || System.nanoTime() - known.atNanos > FRESH_NANOS) {
      known =
          new Listing(
              System.nanoTime(), list(table, conf.get(), known == null ? Map.of() : known.indexes));
      tables.put(table, known);
    }
    return List.copyOf(known.indexes.values());
  }

  void forget(Path table) {
    tables.remove(table);
  }

  private static Map<IndexFolder.Generation, IndexReader> list(
      Path table, Configuration conf, Map<IndexFolder.Generation, IndexReader> earlier) {
    Map<IndexFolder.Generation, IndexReader> indexes = new LinkedHashMap<>();
    try {
      IndexFolder folder = IndexFolder.of(table, conf);
      for (IndexFolder.Generation generation : folder.current().values()) {
        try {
          indexes.put(
              generation,
              earlier.containsKey(generation)
                  ? earlier.get(generation)
                  : new IndexReader(folder.read(generation), folder.parts(generation)));
        } catch (IOException e) {
          LOG.warn("The index {} on {} is not used: {}", generation.name(), table, e.toString());
        }
      }
    } catch (IOException | RuntimeException e) {
      // Many who may read a table's files may not list the folders around them.
      LOG.info("No index on {} is used, as they cannot be listed: {}", table, e.toString());
    }
    return indexes;
  }
}
