package io.rpmem.store.durable;

import io.rpmem.store.protocol.Fields;
import io.rpmem.store.protocol.MapName;
import io.rpmem.store.protocol.Wire;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.UUID;

/**
 * What makes a map committed: it is stored after all the bytes that it names are durable. Fields
 * have the forms of the wire.
 *
 * <pre>
 * | 2: u8 | application's key: 2 i64 | {@link MapName} | begun, in ms since 1970: i64 |
 * | {@link RunTable}: byte array | blocks: i64 array | overflow file: text | its bytes: i64 |
 * </pre>
 *
 * @param blocks the map's first bytes, as triples of pool file, offset and bytes
 * @param overflowFile the name of the file that has the rest, or ""
 */
@SuppressWarnings("ArrayRecordComponent") // Records are encoded at once, and never compared.
record MapRecord(
    UUID key,
    MapName name,
    long begunAtMillis,
    byte[] runs,
    long[] blocks,
    String overflowFile,
    long overflowBytes) {
  static final byte KIND = 2;
  static final int BLOCK_LONGS = 3;

  byte[] encode() {
    return name.put(new Fields().put(KIND).put(key))
        .put(begunAtMillis)
        .put(runs)
        .put(blocks)
        .put(overflowFile)
        .put(overflowBytes)
        .toBytes();
  }

  /** Reads what follows the kind. */
  static MapRecord decode(ByteBuffer in) throws IOException {
    return new MapRecord(
        Wire.getId(in),
        MapName.get(in),
        in.getLong(),
        Wire.getBytes(in),
        Wire.getLongs(in),
        Wire.getText(in, Integer.MAX_VALUE),
        in.getLong());
  }
}
