package io.rpmem.client.store;

import static io.rpmem.client.store.ByteFrames.CHECKSUM_BYTES;
import static io.rpmem.client.store.ByteFrames.PAYLOAD_BYTES;

import io.rpmem.client.read.Fetch;
import io.rpmem.format.ObjectId;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Verifies the frames of an object of plain bytes as a fetch brings them. One thread. */
public final class ObjectCursor implements AutoCloseable {
  private final Fetch fetch;
  private final ObjectId id;
  private final long length;
  private final ByteFrames frames;
  private final byte[] stored = new byte[CHECKSUM_BYTES];
  private long position;

  /** The last frame that could not be read straight into the caller's array. */
  private byte[] scratch;

  private long scratchFrame = -1;

  /** The fetch is at the start of the frame that holds the position. */
  ObjectCursor(Fetch fetch, ObjectId id, long position) {
    this.fetch = fetch;
    this.id = id;
    this.position = position;
    this.length = ByteFrames.length(fetch.objectBytes());
    this.frames = new ByteFrames(id);
  }

  /** Like {@link ObjectInput#readFully}, for the next bytes. */
  public void readFully(ByteBuffer target) throws IOException {
    if (position > length - target.remaining()) {
      throw new EOFException(
          "Cannot read %d bytes at %d of %s, which has %d"
              .formatted(target.remaining(), position, id, length));
    }
    while (target.hasRemaining()) {
      long frame = position / PAYLOAD_BYTES;
      int bytes = (int) Math.min(length - frame * PAYLOAD_BYTES, PAYLOAD_BYTES);
      int skipped = (int) (position % PAYLOAD_BYTES);
      int wanted = Math.min(bytes - skipped, target.remaining());
      if (wanted == bytes && target.hasArray()) {
        readFrame(frame, target.array(), target.arrayOffset() + target.position(), bytes);
        target.position(target.position() + wanted);
      } else {
        if (frame != scratchFrame) {
          // Only the last frame is smaller than those before it.
          scratch = scratch == null ? new byte[bytes] : scratch;
          readFrame(frame, scratch, 0, bytes);
          scratchFrame = frame;
        }
        target.put(scratch, skipped, wanted);
      }
      position += wanted;
    }
  }

  private void readFrame(long frame, byte[] target, int offset, int bytes) throws IOException {
    while (true) {
      fetch.readFully(target, offset, bytes);
      fetch.readFully(stored, 0, CHECKSUM_BYTES);
      frames.begin(frame);
      frames.add(target, offset, bytes);
      if (Arrays.equals(stored, frames.checksum())) {
        return;
      }
      fetch.reread(
          bytes + CHECKSUM_BYTES,
          new IOException("Frame %d of %s is damaged: it fails its CRC32C".formatted(frame, id)));
    }
  }

  @Override
  public void close() {
    fetch.close();
  }
}
