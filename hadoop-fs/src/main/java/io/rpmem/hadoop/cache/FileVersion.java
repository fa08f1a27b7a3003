package io.rpmem.hadoop.cache;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import org.apache.hadoop.fs.EtagSource;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.hdfs.protocol.HdfsFileStatus;

/**
 * Tells a file from the others that have been at its path.
 *
 * @param tag differs whenever the bytes do, once the version has settled
 * @param settlesAtMillis until then, a write may leave the file's time as it is
 */
public record FileVersion(long length, String tag, long settlesAtMillis) {
  private static final String ETAG = "etag ";
  private static final long FINE_TICK_MILLIS = 50;

  /** The longest that a version takes to settle: some file systems count in two seconds. */
  public static final long COARSE_TICK_MILLIS = 2000;

  /** The status must be a file system's own. Spark's listings keep only length and time. */
  public static FileVersion of(FileStatus status) throws IOException {
    long length = status.getLen();
    long millis = status.getModificationTime();
    if (status instanceof EtagSource object
        && object.getEtag() != null
        && !object.getEtag().isEmpty()) {
      return new FileVersion(length, ETAG + object.getEtag().replace("\"", "") + " " + length, 0);
    } else if (status instanceof HdfsFileStatus file) {
      return new FileVersion(length, "inode " + file.getFileId() + " " + millis + " " + length, 0);
    } else if ("file".equals(status.getPath().toUri().getScheme())) {
      // Tools such as cp -p and rsync set the time of modification, and none can set this one.
      Map<String, Object> inode = inode(Path.of(status.getPath().toUri().getPath()));
      FileTime changed = (FileTime) inode.get("ctime");
      return timed(length, "inode " + inode.get("ino") + " " + changed, changed.toMillis());
    }
    return timed(length, "time " + millis, millis);
  }

  private static Map<String, Object> inode(Path file) throws IOException {
    try {
      return Files.readAttributes(file, "unix:ino,ctime");
    } catch (NoSuchFileException e) {
      // This is the exception that Hadoop's callers know.
      throw new FileNotFoundException(file.toString());
    }
  }

  private static FileVersion timed(long length, String tag, long changedMillis) {
    long tickMillis = changedMillis % 1000 == 0 ? COARSE_TICK_MILLIS : FINE_TICK_MILLIS;
    return new FileVersion(length, tag + " " + length, changedMillis + tickMillis);
  }

  public boolean hasSettled() {
    return System.currentTimeMillis() >= settlesAtMillis;
  }

  boolean isEtag() {
    return tag.startsWith(ETAG);
  }
}
