package io.rpmem.store.protocol;

import java.io.IOException;
import java.util.stream.Stream;

/** How a store brings a reducer's small segments together. The bytes are the same in each way. */
public enum Merging {
  /** Each segment in the pool is a read of its own. */
  OFF(0),

  /** A locate looks each segment up, and copies the small ones into one extent. */
  GATHER(1),

  /** A server also merges the next partitions of all its maps before they are asked for. */
  AHEAD(2);

  final byte code;

  Merging(int code) {
    this.code = (byte) code;
  }

  static Merging of(byte code) throws IOException {
    return Stream.of(values())
        .filter(merging -> merging.code == code)
        .findAny()
        .orElseThrow(() -> Wire.malformed("its way of merging is unknown"));
  }
}
