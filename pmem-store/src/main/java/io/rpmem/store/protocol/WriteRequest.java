package io.rpmem.store.protocol;

import java.util.List;

/** A step in writing an object to a server. A write lasts no longer than its connection. */
public sealed interface WriteRequest extends Message {
  /**
   * Opens a write, and gets a {@link ServerReply.Verdict}.
   *
   * @param mayOverflow false to be refused by a server whose pool is full
   */
  record Begin(long writeId, ObjectName name, boolean mayOverflow, SendSource source)
      implements WriteRequest {}

  /** Has the server pull the write's next bytes. Once it has replied, the ranges are free again. */
  record Append(long writeId, @Bounds(min = 1, max = MAX_RANGES) List<SendRange> ranges)
      implements WriteRequest {
    public static final int MAX_RANGES = 4;
  }

  /**
   * Ends a write. The reply comes when the object is durable.
   *
   * @param checksum the CRC32C of all the object's bytes
   * @param runs the object's run table
   * @param holders the ids of the stores that are expected to have the object
   */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Commit(
      long writeId,
      long bytes,
      int checksum,
      byte[] runs,
      @Bounds(max = ObjectName.MAX_REPLICAS) long[] holders)
      implements WriteRequest {}

  record Abort(long writeId) implements WriteRequest {}
}
