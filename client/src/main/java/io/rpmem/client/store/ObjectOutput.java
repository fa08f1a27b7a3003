package io.rpmem.client.store;

import static io.rpmem.client.store.ByteFrames.CHECKSUM_BYTES;
import static io.rpmem.client.store.ByteFrames.FRAME_BYTES;
import static io.rpmem.client.store.ByteFrames.PAYLOAD_BYTES;

import io.rpmem.client.write.ObjectWriter;
import io.rpmem.format.ObjectId;
import io.rpmem.store.protocol.SendRange;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Objects;

/**
 * Writes an object of plain bytes. Readers see all of it after {@link #commit}, and none of it
 * before. It may stay idle for any time. One thread.
 */
public final class ObjectOutput extends OutputStream {
  /**
   * Bytes are handed on in units that, with their checksums, nearly fill a slot of the send buffer.
   */
  private static final int UNIT_BYTES = SendRange.MAX_BYTES / FRAME_BYTES * PAYLOAD_BYTES;

  /** A run sets room aside, so runs start small and grow with the object. */
  private static final long MIN_RUN_FRAMES = UNIT_BYTES / PAYLOAD_BYTES;

  private static final long MAX_RUN_FRAMES = 8192;

  private final ObjectWriter writer;
  private final ByteFrames frames;

  /** It grows to a unit, so that small objects take little heap. */
  private byte[] buffer = new byte[4096];

  private int buffered;

  /** How much has gone to the writer. */
  private long position;

  /** Where the run ends, or ended. */
  private long runEnd;

  private boolean closed;

  ObjectOutput(ObjectId id, ObjectWriter writer) {
    this.writer = writer;
    this.frames = new ByteFrames(id);
  }

  @Override
  public void write(int oneByte) throws IOException {
    if (closed || buffered == UNIT_BYTES) {
      drain();
      writer.flush();
    }
    makeRoom(1);
    buffer[buffered++] = (byte) oneByte;
  }

  @Override
  public void write(byte[] source, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, source.length);
    requireOpen();
    int done = 0;
    while (length - done >= UNIT_BYTES - buffered) {
      int part = UNIT_BYTES - buffered;
      drain();
      send(source, offset + done, part);
      done += part;
    }
    if (done > 0) {
      writer.flush();
    }
    makeRoom(length - done);
    System.arraycopy(source, offset + done, buffer, buffered, length - done);
    buffered += length - done;
  }

  /** Like {@link ObjectWriter#awaitArrival}. */
  public void awaitArrival() throws IOException {
    drain();
    writer.awaitArrival();
  }

  /** Like {@link ObjectWriter#commit}. */
  public String commit() throws IOException {
    try {
      drain();
      if (position % PAYLOAD_BYTES != 0) {
        endFrame();
      }
      if (position < runEnd) {
        endRun();
      }
      return writer.commit();
    } finally {
      close();
    }
  }

  /** Without a commit, leaves nothing behind. */
  @Override
  public void close() {
    closed = true;
    writer.close();
  }

  private void makeRoom(int bytes) {
    if (buffered + bytes > buffer.length) {
      buffer = Arrays.copyOf(buffer, Math.min(4 * (buffered + bytes), UNIT_BYTES));
    }
  }

  private void requireOpen() throws IOException {
    if (closed) {
      throw new IOException("The object has been committed or given up");
    }
  }

  private void drain() throws IOException {
    requireOpen();
    if (buffered > 0) {
      send(buffer, 0, buffered);
      buffered = 0;
    }
  }

  private void send(byte[] source, int offset, int length) throws IOException {
    // A call that fails halfway leaves a gap, which must never be committed.
    closed = true;
    for (int done = 0; done < length; ) {
      if (position == runEnd) {
        long count = Math.min(Math.max(position / PAYLOAD_BYTES, MIN_RUN_FRAMES), MAX_RUN_FRAMES);
        writer.beginRun(count * FRAME_BYTES);
        runEnd += count * PAYLOAD_BYTES;
      }
      if (position % PAYLOAD_BYTES == 0) {
        frames.begin(position / PAYLOAD_BYTES);
      }
      int part = (int) Math.min(length - done, PAYLOAD_BYTES - position % PAYLOAD_BYTES);
      frames.add(source, offset + done, part);
      writer.write(source, offset + done, part);
      done += part;
      position += part;
      if (position % PAYLOAD_BYTES == 0) {
        endFrame();
      }
      if (position == runEnd) {
        endRun();
      }
    }
    closed = false;
  }

  private void endFrame() throws IOException {
    writer.write(frames.checksum(), 0, CHECKSUM_BYTES);
  }

  private void endRun() throws IOException {
    writer.endSegment(0);
    writer.endRun();
  }
}
