package io.rpmem.bench.job;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import java.io.Serializable;
import java.util.Collection;

/**
 * Sums up a set of records, whatever their order.
 *
 * @param checksum the sum of the records' hashes
 * @param misplaced how many were out of order or in the wrong partition
 */
@DefaultSerializer(JavaSerializer.class) // Kryo cannot set the fields of a record.
record Digest(long records, long checksum, long misplaced) implements Serializable {
  static Digest sum(Collection<Digest> parts) {
    return new Digest(
        parts.stream().mapToLong(Digest::records).sum(),
        parts.stream().mapToLong(Digest::checksum).sum(),
        parts.stream().mapToLong(Digest::misplaced).sum());
  }

  /** Scrambles a number, one to one. The constants are those of SplitMix64. */
  static long mix(long value) {
    long z = value + 0x9e3779b97f4a7c15L;
    z = (z ^ (z >>> 30)) * 0xbf58476d1ce4e5b9L;
    z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
    return z ^ (z >>> 31);
  }

  void check(Digest expected) {
    if (records != expected.records) {
      throw new WrongAnswerException(records + " records, expected " + expected.records);
    }
    if (checksum != expected.checksum) {
      throw new WrongAnswerException(
          "checksum %016x, expected %016x".formatted(checksum, expected.checksum));
    }
    if (misplaced != 0) {
      throw new WrongAnswerException(misplaced + " records out of order or in the wrong partition");
    }
  }
}
