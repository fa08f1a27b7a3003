package io.rpmem.hadoop.store;

import io.rpmem.client.read.RangeStore;
import io.rpmem.format.ObjectId;
import io.rpmem.format.frame.Frame;
import io.rpmem.format.index.RunIndex;
import io.rpmem.format.index.RunTable;
import io.rpmem.store.codec.FieldDecoder;
import io.rpmem.store.codec.FieldEncoder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.PositionedReadable;

/**
 * The end of an object's file, little-endian. The indexes of all runs lie here, so that one read
 * brings them. A file lasts no longer than its application. Immutable.
 *
 * <pre>
 * | runs' segments | their bytes: i64 | run table: byte array | each run's index: byte array |
 * | bytes from "their bytes" to here: i32 | CRC32C of those, XORed with the object's salt: i32 |
 * </pre>
 */
final class ObjectFooter {
  private static final int TRAILER_BYTES = 2 * Integer.BYTES;

  /** Holds most footers whole. */
  private static final int FIRST_READ_BYTES = 32 << 10;

  final FileStatus status;
  final int bytes;
  private final int salt;
  private final RunIndex.Run[] runs;
  private final List<byte[]> indexes = new ArrayList<>();

  private ObjectFooter(FileStatus status, int salt, byte[] body) throws IOException {
    this.status = status;
    this.salt = salt;
    this.bytes = body.length;
    var in = new FieldDecoder(body);
    long segmentBytes = in.getLong();
    runs = RunTable.fromBytes(in.getBytes(), segmentBytes).runs;
    while (indexes.size() < runs.length) {
      indexes.add(in.getBytes());
    }
    FieldDecoder.require(
        segmentBytes + bytes + TRAILER_BYTES == status.getLen(), "its file has the wrong size");
  }

  static byte[] encode(ObjectId id, long segmentBytes, RunTable runs, List<byte[]> indexes) {
    FieldEncoder out = new FieldEncoder().putLong(segmentBytes).putBytes(runs.toBytes());
    indexes.forEach(out::putBytes);
    byte[] body = out.toBytes();
    return out.putInt(body.length).putInt(FieldEncoder.checksum(body) ^ id.salt()).toBytes();
  }

  static ObjectFooter read(ObjectId id, FileStatus status, PositionedReadable file)
      throws IOException {
    long length = status.getLen();
    byte[] tail = new byte[(int) Math.min(length, FIRST_READ_BYTES)];
    file.readFully(length - tail.length, tail);
    int bodyEnd = tail.length - TRAILER_BYTES;
    int bodyBytes = bodyEnd < 0 ? -1 : Frame.getInt(tail, bodyEnd);
    if (0 <= bodyBytes && bodyBytes <= length - TRAILER_BYTES) {
      byte[] body = new byte[bodyBytes];
      if (bodyBytes <= bodyEnd) {
        System.arraycopy(tail, bodyEnd - bodyBytes, body, 0, bodyBytes);
      } else {
        file.readFully(length - TRAILER_BYTES - bodyBytes, body);
      }
      if ((FieldEncoder.checksum(body) ^ id.salt())
          == Frame.getInt(tail, bodyEnd + Integer.BYTES)) {
        return new ObjectFooter(status, id.salt(), body);
      }
    }
    throw new IOException("The footer of %s is damaged".formatted(status.getPath()));
  }

  /** Like {@link RangeStore#locate}. */
  long[] ranges(int startPartition, int endPartition) throws IOException {
    LongStream.Builder ranges = LongStream.builder();
    var cursor = new RunIndex.Cursor();
    for (int i = 0; i < runs.length; i++) {
      RunIndex.Run run = runs[i];
      var index = new Index(salt, run.start() + run.segmentBytes(), indexes.get(i));
      cursor.reset();
      long from = cursor.bytesBefore(index, run, startPartition);
      long to = cursor.bytesBefore(index, run, endPartition);
      RunIndex.requireWithin(run, from, to);
      if (to > from) {
        ranges.add(run.start() + from).add(run.start() + to);
      }
    }
    return ranges.build().toArray();
  }

  /** A cursor looks for an index at the end of its run. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Index(int salt, long runEnd, byte[] bytes) implements RunIndex.Bytes {
    @Override
    public void read(long position, byte[] target, int offset, int length) {
      System.arraycopy(bytes, (int) (position - runEnd), target, offset, length);
    }
  }
}
