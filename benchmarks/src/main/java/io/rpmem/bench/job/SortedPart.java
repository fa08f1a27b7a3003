package io.rpmem.bench.job;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import scala.Tuple2;

/** What one partition of a sort held. The keys are in hex, and empty if it held nothing. */
@DefaultSerializer(JavaSerializer.class) // Kryo cannot set the fields of a record.
record SortedPart(Digest digest, String firstKey, String lastKey) implements Serializable {
  /** Reads a partition to its end, and copies it to {@code out} unless that is null. */
  static SortedPart scan(Iterator<Tuple2<byte[], byte[]>> records, OutputStream out)
      throws IOException {
    long count = 0;
    long checksum = 0;
    long misplaced = 0;
    byte[] first = {};
    byte[] last = {};
    while (records.hasNext()) {
      Tuple2<byte[], byte[]> record = records.next();
      byte[] key = record._1();
      if (count++ == 0) {
        first = key;
      }
      // Not the job's comparator, so that a fault in it cannot hide itself.
      misplaced += Arrays.compareUnsigned(last, key) > 0 ? 1 : 0;
      last = key;
      checksum += TeraRecord.hash(key, record._2());
      if (out != null) {
        out.write(key);
        out.write(record._2());
      }
    }
    HexFormat hex = HexFormat.of();
    return new SortedPart(
        new Digest(count, checksum, misplaced), hex.formatHex(first), hex.formatHex(last));
  }

  static Digest total(List<SortedPart> parts) {
    return Digest.sum(parts.stream().map(SortedPart::digest).toList());
  }

  /** Checks that the parts, end to end, are the input in key order. */
  static void check(List<SortedPart> parts, Digest input) {
    total(parts).check(input);
    String previous = "";
    for (int i = 0; i < parts.size(); i++) {
      SortedPart part = parts.get(i);
      if (part.digest.records() > 0) {
        if (previous.compareTo(part.firstKey) > 0) {
          throw new WrongAnswerException(
              "partition %d starts at key %s, before %s".formatted(i, part.firstKey, previous));
        }
        previous = part.lastKey;
      }
    }
  }
}
