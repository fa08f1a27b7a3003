package org.apache.spark.sql.rpmem.index;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.roaringbitmap.RoaringBitmap;

/** The stored form of a set of files' numbers. */
final class FileBitmaps {
  private FileBitmaps() {}

  static byte[] encode(RoaringBitmap files) {
    files.runOptimize();
    ByteBuffer bytes = ByteBuffer.allocate(files.serializedSizeInBytes());
    files.serialize(bytes);
    return bytes.array();
  }

  static RoaringBitmap decode(byte[] bytes) throws IOException {
    var files = new RoaringBitmap();
    files.deserialize(ByteBuffer.wrap(bytes));
    return files;
  }
}
