package io.rpmem.bench.job;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Iterator;
import java.util.Locale;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.TaskContext;
import scala.Tuple2;

/** Hadoop's TeraGen and TeraSort files: bare records in a folder, on any Hadoop file system. */
final class TeraFiles {
  private TeraFiles() {}

  static Path qualify(String name, Configuration conf) throws IOException {
    Path path = new Path(name);
    return path.getFileSystem(conf).makeQualified(path);
  }

  static long countRecords(Path input, Configuration conf) throws IOException {
    FileSystem fs = input.getFileSystem(conf);
    if (!fs.exists(input)) {
      throw new IllegalArgumentException(
          "--input " + input + " does not exist. Name a folder that TeraGen wrote.");
    }
    long bytes = 0;
    for (FileStatus file : fs.listStatus(input, path -> !path.getName().matches("[._].*"))) {
      if (file.isDirectory() || file.getLen() % TeraRecord.BYTES != 0) {
        throw new IllegalArgumentException(
            "--input holds " + file.getPath() + ", which is not a file of 100-byte records.");
      }
      bytes += file.getLen();
    }
    if (bytes == 0) {
      throw new IllegalArgumentException("--input " + input + " holds no records.");
    }
    return bytes / TeraRecord.BYTES;
  }

  static void createEmpty(Path output, Configuration conf) throws IOException {
    FileSystem fs = output.getFileSystem(conf);
    if (fs.exists(output) && fs.listStatus(output).length > 0) {
      throw new IllegalArgumentException(
          "--output " + output + " is in use. Name a new folder or an empty one.");
    }
    if (!fs.mkdirs(output)) {
      throw new IllegalArgumentException("--output " + output + " cannot be created.");
    }
  }

  /** Writes the running task's partition. A part file appears only once it is whole. */
  static SortedPart write(Iterator<Tuple2<byte[], byte[]>> records, Path output, Configuration conf)
      throws IOException {
    FileSystem fs = output.getFileSystem(conf);
    TaskContext task = TaskContext.get();
    Path attempt = new Path(output, "_attempt-" + task.taskAttemptId());
    SortedPart part;
    try (OutputStream out = new BufferedOutputStream(fs.create(attempt), 1 << 16)) {
      part = SortedPart.scan(records, out);
    }
    Path done = partFile(output, task.partitionId());
    if (!fs.rename(attempt, done) && !fs.exists(done)) {
      throw new IOException("cannot rename " + attempt + " to " + done);
    }
    return part;
  }

  static void deleteParts(Path output, int parts, Configuration conf) throws IOException {
    for (int i = 0; i < parts; i++) {
      output.getFileSystem(conf).delete(partFile(output, i), false);
    }
  }

  private static Path partFile(Path output, int partition) {
    return new Path(output, String.format(Locale.ROOT, "part-r-%05d", partition));
  }
}
