package org.apache.spark.sql.rpmem.index;

import io.rpmem.hadoop.cache.FileVersion;
import java.util.List;
import org.apache.hadoop.fs.Path;

/**
 * What one generation of an index says of itself. It is stored as JSON.
 *
 * @param files an entry names a file by its place in this list
 * @param parts Parquet files of entries, each sorted by key
 */
record IndexManifest(
    String format,
    String name,
    IndexType type,
    List<IndexedColumn> columns,
    List<IndexedFile> files,
    List<Part> parts) {
  static final String FORMAT = "rpmem-oindex-v1";

  /** {@code reading} is as {@link ColumnReading} gives it. */
  record IndexedColumn(String name, String reading) {}

  /** {@code version} is the tag of a {@link FileVersion}. */
  record IndexedFile(String path, String version) {
    static IndexedFile of(Path path, FileVersion version) {
      return new IndexedFile(path.toString(), version.tag());
    }
  }

  /** The keys are as {@link KeyRanges} holds them. */
  record Part(String name, long bytes, String firstKey, String lastKey) {}

  List<String> columnNames() {
    return columns.stream().map(IndexedColumn::name).toList();
  }
}
