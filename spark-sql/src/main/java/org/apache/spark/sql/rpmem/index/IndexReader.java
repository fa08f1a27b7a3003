package org.apache.spark.sql.rpmem.index;

import java.io.IOException;
import java.io.Serializable;
import java.util.Collections;
import java.util.Map;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.filter2.compat.FilterCompat;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.filter2.predicate.Statistics;
import org.apache.parquet.filter2.predicate.UserDefinedPredicate;
import org.apache.parquet.hadoop.ParquetReader;
import org.apache.parquet.hadoop.example.GroupReadSupport;
import org.apache.parquet.io.api.Binary;
import org.roaringbitmap.RoaringBitmap;

/**
 * Looks keys up in one generation of an index, on the driver. Parquet's statistics of row groups
 * and pages are the inner nodes of the tree, so it reads only the pages that have those keys. Any
 * thread may call it.
 */
final class IndexReader {
  /** A look-up of more would cost more than it is likely to save. */
  private static final int MAX_ENTRIES = 200_000;

  private static final int MAX_RANGES = 10_000;

  /** Adaptive execution plans a query again after each stage. */
  private static final int REMEMBERED_LOOKUPS = 16;

  final IndexManifest manifest;

  private final Path parts;
  private final Map<KeyRanges, RoaringBitmap> remembered =
      Collections.synchronizedMap(new LRUMap<>(REMEMBERED_LOOKUPS));

  /** Lets Parquet skip the row groups and pages that have none of the keys. */
  static final class KeyPredicate extends UserDefinedPredicate<Binary> implements Serializable {
    private static final long serialVersionUID = 1L;

    private final KeyRanges keys;

    KeyPredicate(KeyRanges keys) {
      this.keys = keys;
    }

    @Override
    public boolean keep(Binary key) {
      return key != null && keys.overlaps(text(key), text(key));
    }

    @Override
    public boolean canDrop(Statistics<Binary> page) {
      return !keys.overlaps(text(page.getMin()), text(page.getMax()));
    }

    @Override
    public boolean inverseCanDrop(Statistics<Binary> page) {
      return false;
    }

    private static String text(Binary key) {
      return KeyRanges.text(key.getBytes());
    }
  }

  IndexReader(IndexManifest manifest, Path parts) {
    this.manifest = manifest;
    this.parts = parts;
  }

  /**
   * The files that have any of the keys. All, if there are too many entries to tell. Do not change
   * the result.
   */
  RoaringBitmap files(KeyRanges keys, Configuration conf) throws IOException {
    if (keys.ends().size() > MAX_RANGES) {
      return all();
    }
    RoaringBitmap files = remembered.get(keys);
    if (files == null) {
      files = search(keys, conf);
      remembered.put(keys, files);
    }
    return files;
  }

  RoaringBitmap all() {
    return RoaringBitmap.bitmapOfRange(0, manifest.files().size());
  }

  private RoaringBitmap search(KeyRanges keys, Configuration conf) throws IOException {
    var files = new RoaringBitmap();
    int entries = 0;
    for (IndexManifest.Part part : manifest.parts()) {
      if (!keys.overlaps(part.firstKey(), part.lastKey())) {
        continue;
      }
      try (ParquetReader<Group> reader = open(part, keys, conf)) {
        for (Group entry = reader.read(); entry != null; entry = reader.read()) {
          if (manifest.type() == IndexType.BTREE) {
            files.add(entry.getInteger(1, 0));
          } else {
            files.or(FileBitmaps.decode(entry.getBinary(1, 0).getBytes()));
          }
          if (files.getCardinality() == manifest.files().size() || ++entries > MAX_ENTRIES) {
            return all();
          }
        }
      }
    }
    return files;
  }

  private ParquetReader<Group> open(IndexManifest.Part part, KeyRanges keys, Configuration conf)
      throws IOException {
    var filter =
        FilterApi.userDefined(FilterApi.binaryColumn(IndexType.KEY), new KeyPredicate(keys));
    return ParquetReader.builder(new GroupReadSupport(), new Path(parts, part.name()))
        .withConf(conf)
        .withFilter(FilterCompat.get(filter))
        .useStatsFilter()
        .useColumnIndexFilter()
        .useRecordFilter()
        .usePageChecksumVerification()
        .build();
  }
}
