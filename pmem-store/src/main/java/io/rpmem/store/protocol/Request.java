package io.rpmem.store.protocol;

import io.rpmem.format.GroupId;
import io.rpmem.format.ObjectId;
import java.net.ProtocolException;
import java.util.UUID;

/** A message from a reader to a store. */
public sealed interface Request extends Message {

  /**
   * Asks for the next page of some objects' bytes. The store keeps no cursor.
   *
   * @param bootId the reader's kernel, or {@link #NO_MAPPING}
   * @param skipBytes how much of the first object's partitions the reader has already
   * @param blocking the reader is waiting, and will copy the page out and release it at once
   * @param maxBytes the most that the reader wants. With 0, it learns the first object's size.
   * @param card any number, by which a store that has several cards chooses the one that serves
   */
  @SuppressWarnings("ArrayRecordComponent") // Boxed ids would cost an allocation for each object.
  record Locate(
      long storeId,
      UUID bootId,
      GroupId group,
      @Bounds(min = 0) int startPartition,
      int endPartition,
      @Bounds(min = 0) long skipBytes,
      boolean blocking,
      @Bounds(max = MAX_OBJECTS) long[] numbers,
      Merging merging,
      @Bounds(min = 0) long maxBytes,
      int card)
      implements Request, Checked {
    public static final UUID NO_MAPPING = new UUID(0, 0);
    public static final int MAX_OBJECTS = 4096;

    @Override
    public void check() throws ProtocolException {
      Checked.require(startPartition <= endPartition, "its partitions are out of order");
    }
  }

  /** Ends a lease. It gets no reply. */
  record Release(long leaseId) implements Request {}

  /**
   * Keeps an object from eviction until {@link Unpin}, or until the connection closes. It gets a
   * {@link ServerReply.Pinned}.
   */
  record Pin(ObjectId id) implements Request {}

  /** It gets no reply. */
  record Unpin(long pinId) implements Request {}
}
