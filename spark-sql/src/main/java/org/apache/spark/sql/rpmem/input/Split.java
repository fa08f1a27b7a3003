package org.apache.spark.sql.rpmem.input;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.hadoop.fs.Path;
import org.apache.spark.Partition;
import org.apache.spark.sql.execution.datasources.FilePartition;

/** The part of a file that one task scans, by its start. */
record Split(Path file, long start) {
  /** Splits that start this close together count as one. */
  private static final long CELL_BYTES = 1 << 20;

  static List<Split> of(Partition partition) {
    if (partition instanceof FilePartition files) {
      return Arrays.stream(files.files())
          .map(file -> new Split(file.toPath(), file.start()))
          .toList();
    }
    return IcebergScan.inputs(partition).stream().flatMap(IcebergScan::splits).toList();
  }

  /** A hash, to keep the driver's table small. A collision only sends a task elsewhere. */
  long key() {
    return ByteBuffer.wrap(DigestUtils.sha256(start / CELL_BYTES + " " + file)).getLong();
  }
}
