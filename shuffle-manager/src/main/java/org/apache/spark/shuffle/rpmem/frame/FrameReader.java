package org.apache.spark.shuffle.rpmem.frame;

import io.rpmem.store.client.Fetch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * Reads the frames of a fetch. Each is copied out of shared memory and verified before any of it is
 * used. One thread at a time may call it.
 */
public final class FrameReader {
  /** The owner of the fetch. */
  public interface Listener {
    /** The fetch has stepped to its next map. */
    default void onMap() {}

    /** The fetch has no more maps. */
    void onEnd();

    /** Returns, or itself throws, what the task should fail with. */
    RuntimeException onFailure(IOException cause);
  }

  private final Fetch fetch;
  private final FrameCoding coding;
  private final int shuffleId;
  private final Range partitions;
  private final Listener listener;
  private final CRC32C crc = new CRC32C();
  private final byte[] head = new byte[Frame.PAYLOAD_OFFSET];

  private byte[] payload = new byte[0];
  private byte[] unpacked = new byte[0];
  private byte[] content = payload;
  private int contentBytes;
  private boolean continued;
  private boolean ended;
  private long mapBytesLeft;
  private int salt;

  public FrameReader(
      Fetch fetch, FrameCoding coding, int shuffleId, Range partitions, Listener listener) {
    this.partitions = partitions;
    this.fetch = fetch;
    this.coding = coding;
    this.shuffleId = shuffleId;
    this.listener = listener;
  }

  /** The current content starts at index 0, and is valid until the next step. */
  public byte[] content() {
    return content;
  }

  public int contentBytes() {
    return contentBytes;
  }

  /** Whether the current frame's stream goes on in the next frame. */
  public boolean continued() {
    return continued;
  }

  /** Steps to the next frame. Returns false at the end. */
  public boolean nextFrame() {
    try {
      while (mapBytesLeft == 0) {
        if (!nextMap()) {
          return false;
        }
      }
      readFrame();
      return true;
    } catch (IOException e) {
      throw listener.onFailure(e);
    }
  }

  /** Steps to the next whole records, joining the frames of a record that fills several. */
  public boolean nextRecords() {
    if (!nextFrame()) {
      return false;
    }
    if (continued) {
      joinFrames();
    }
    return true;
  }

  private void joinFrames() {
    List<byte[]> parts = new ArrayList<>();
    int total = 0;
    do {
      parts.add(Arrays.copyOf(content, contentBytes));
      total = Math.addExact(total, contentBytes);
    } while (continued && nextFrame());
    content = new byte[total];
    contentBytes = 0;
    for (byte[] part : parts) {
      System.arraycopy(part, 0, content, contentBytes, part.length);
      contentBytes += part.length;
    }
  }

  private boolean nextMap() throws IOException {
    if (continued) {
      throw damaged("it ends inside a record");
    }
    if (ended) {
      return false;
    }
    if (!fetch.nextMap()) {
      ended = true;
      contentBytes = 0;
      listener.onEnd();
      return false;
    }
    mapBytesLeft = fetch.mapBytes();
    salt = Frame.salt(shuffleId, fetch.mapId());
    listener.onMap();
    return true;
  }

  private void readFrame() throws IOException {
    take(head, Frame.PAYLOAD_OFFSET);
    int header = Frame.getInt(head, Frame.HEADER_OFFSET);
    int payloadBytes = header & Frame.LENGTH_MASK;
    if ((header & Frame.VERSION_MASK) != Frame.VERSION
        || payloadBytes > Frame.MAX_CONTENT_BYTES + Frame.MAX_OVERHEAD_BYTES) {
      throw damaged("a frame has the header 0x" + Integer.toHexString(header));
    }
    payload = Frame.atLeast(payload, payloadBytes);
    take(payload, payloadBytes);
    int checksum = Frame.checksum(crc, header, salt, payload, 0);
    if (!partitions.contains(
        Frame.unscramble(checksum ^ Frame.getInt(head, Frame.CHECKSUM_OFFSET)))) {
      throw damaged("a frame fails its CRC32C");
    }
    continued = (header & Frame.CONTINUED) != 0;
    content = payload;
    contentBytes = payloadBytes;
    if (coding.encrypts()) {
      content = coding.decrypt(payload, payloadBytes);
      contentBytes = content.length;
    }
    if ((header & Frame.COMPRESSED) != 0) {
      int unpackedBytes = Frame.getInt(content, 0);
      unpacked = Frame.atLeast(unpacked, unpackedBytes);
      coding
          .compressor()
          .decompress(
              content, Integer.BYTES, contentBytes - Integer.BYTES, unpacked, unpackedBytes);
      content = unpacked;
      contentBytes = unpackedBytes;
    }
  }

  private void take(byte[] into, int bytes) throws IOException {
    if (bytes > mapBytesLeft) {
      throw damaged("it ends inside a frame");
    }
    fetch.readFully(into, 0, bytes);
    mapBytesLeft -= bytes;
  }

  private IOException damaged(String how) {
    return new DamagedOutputException(shuffleId, fetch.mapId(), how);
  }
}
