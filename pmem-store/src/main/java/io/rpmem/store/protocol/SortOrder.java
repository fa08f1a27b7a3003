package io.rpmem.store.protocol;

import java.io.IOException;
import java.nio.ByteBuffer;

/** An order of keys that their stored bytes are enough to tell. */
public record SortOrder(Keys keys, boolean descending) {
  /** The type that every key must have. The ordinals go on the wire. */
  public enum Keys {
    /** Any one of the next four, which the first key decides. */
    NATURAL,
    INT,
    LONG,
    /** As {@link Double#compare} has it: -0.0 is before 0.0, and every NaN is last. */
    DOUBLE,
    /** By UTF-16 chars. */
    STRING,
    /** By unsigned bytes. An array comes before a longer one that starts with it. */
    BYTES
  }

  public SortOrder reversed() {
    return new SortOrder(keys, !descending);
  }

  @SuppressWarnings("EnumOrdinal") // See Keys.
  Fields putInto(Fields out) {
    return out.put((byte) keys.ordinal()).put(descending);
  }

  static SortOrder get(ByteBuffer in) throws IOException {
    int keys = in.get();
    Wire.require(0 <= keys && keys < Keys.values().length, "a type of keys is not known");
    return new SortOrder(Keys.values()[keys], Wire.getFlag(in));
  }
}
