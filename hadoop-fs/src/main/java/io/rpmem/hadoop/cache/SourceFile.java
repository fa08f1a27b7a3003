package io.rpmem.hadoop.cache;

import io.rpmem.hadoop.RandomAccess;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileRange;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.functional.FutureIO;

/** A file where it really is, opened by one who may read it there. One thread. */
final class SourceFile implements Closeable {
  /** Bytes of the file. */
  record Span(long position, int length) {}

  private final FileSystem source;
  private final FileStatus status;
  private final boolean isS3;
  private FSDataInputStream in;

  /** Throws what the source throws at a user who may not read the file. */
  SourceFile(FileSystem source, FileStatus status) throws IOException {
    this.source = source;
    this.status = status;
    // S3 gives the status only to a reader. HDFS and Linux check at an open, and others at a read.
    isS3 = "s3a".equals(status.getPath().toUri().getScheme());
    if (isNear(status.getPath())) {
      in = source.open(status.getPath());
    } else if (!isS3) {
      try (FSDataInputStream trial = RandomAccess.open(source, status)) {
        trial.read();
      }
    }
  }

  /** Whether a request about the file costs next to nothing, unlike one to an object store. */
  static boolean isNear(Path path) {
    String scheme = path.toUri().getScheme();
    return "file".equals(scheme) || "hdfs".equals(scheme);
  }

  /** Whether what has been read so far was of that version. S3A checks each response's etag. */
  boolean isStill(FileVersion version) throws IOException {
    try {
      return (isS3 && version.isEtag())
          || FileVersion.of(source.getFileStatus(status.getPath())).equals(version);
    } catch (FileNotFoundException deleted) {
      return false;
    }
  }

  /** {@code vectored} may be true only if this Hadoop has vectored reads, as it does from 3.3.5. */
  List<ByteBuffer> read(List<Span> spans, boolean vectored) throws IOException {
    if (in == null) {
      in = RandomAccess.open(source, status);
    }
    List<ByteBuffer> buffers = new ArrayList<>();
    if (vectored && spans.size() > 1) {
      List<FileRange> ranges = new ArrayList<>();
      for (Span span : spans) {
        ranges.add(FileRange.createFileRange(span.position, span.length));
      }
      in.readVectored(ranges, ByteBuffer::allocate);
      for (FileRange range : ranges) {
        buffers.add(FutureIO.awaitFuture(range.getData()));
      }
    } else {
      for (Span span : spans) {
        byte[] bytes = new byte[span.length];
        in.readFully(span.position, bytes);
        buffers.add(ByteBuffer.wrap(bytes));
      }
    }
    return buffers;
  }

  @Override
  public void close() throws IOException {
    if (in != null) {
      in.close();
    }
  }
}
