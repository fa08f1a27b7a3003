package io.rpmem.client.store;

import static io.rpmem.client.store.ByteFrames.FRAME_BYTES;
import static io.rpmem.client.store.ByteFrames.PAYLOAD_BYTES;

import io.rpmem.client.read.Fetch;
import io.rpmem.client.read.FetchException;
import io.rpmem.format.ObjectId;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Reads ranges of an object of plain bytes. It holds nothing between calls. Thread-safe.
 *
 * <p>An object that is missing, out of reach or damaged in every copy is a {@link FetchException}.
 */
public final class ObjectInput {
  /** Past the end of any object, and far from an overflow. */
  private static final long MAX_POSITION = 1L << 60;

  private final ObjectStore store;
  private final ObjectId id;
  private final String address;

  ObjectInput(ObjectStore store, ObjectId id, String address) {
    this.store = store;
    this.id = id;
    this.address = address;
  }

  /** Asks the store. */
  public long length() throws IOException {
    try (Fetch fetch = fetch(0, 0)) {
      return ByteFrames.length(fetch.objectBytes());
    }
  }

  /**
   * Fills what remains of the buffer, on the heap or not, with verified bytes. Only the frames that
   * hold them are fetched. After an exception, that part of the buffer may hold anything.
   *
   * @throws java.io.EOFException if the object ends first
   */
  public void readFully(long position, ByteBuffer target) throws IOException {
    if (position < 0) {
      throw new IllegalArgumentException("A position must not be negative, as is " + position);
    }
    long end = Math.min(position, MAX_POSITION) + target.remaining();
    long endFrame = (end + PAYLOAD_BYTES - 1) / PAYLOAD_BYTES;
    long firstFrame = target.hasRemaining() ? (end - target.remaining()) / PAYLOAD_BYTES : endFrame;
    try (Fetch fetch = fetch(firstFrame, endFrame)) {
      new ObjectCursor(fetch, id, position).readFully(target);
    }
  }

  /** Starts to read ahead, from a position to the end. */
  public ObjectCursor readFrom(long position) throws IOException {
    Fetch fetch =
        store.fetch(Fetch.Query.from(id, address, position / PAYLOAD_BYTES * FRAME_BYTES));
    fetch.next();
    return new ObjectCursor(fetch, id, position);
  }

  /** A fetch that fails has closed itself. */
  private Fetch fetch(long firstFrame, long endFrame) throws IOException {
    Fetch fetch =
        store.fetch(
            Fetch.Query.range(id, address, firstFrame * FRAME_BYTES, endFrame * FRAME_BYTES));
    fetch.next();
    return fetch;
  }
}
