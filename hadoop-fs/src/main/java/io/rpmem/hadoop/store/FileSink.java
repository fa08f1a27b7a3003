package io.rpmem.hadoop.store;

import io.rpmem.format.ObjectId;
import io.rpmem.format.index.ObjectSink;
import io.rpmem.format.index.RunTable;
import io.rpmem.store.lifetime.IoWork;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.fs.FSDataOutputStream;

/**
 * Writes one object straight to its file, on other threads, while its writer goes on. No reader
 * knows of the file before the commit, so it needs no rename. One thread.
 */
final class FileSink implements ObjectSink {
  private static final int PIECE_BYTES = 256 << 10;

  private record PendingPiece(ByteBuffer bytes, CompletableFuture<?> written) {}

  private interface Step {
    void run(FSDataOutputStream out) throws IOException;
  }

  private final HadoopStore store;
  private final ObjectId id;
  private final int maxPieces;
  private final CompletableFuture<FSDataOutputStream> file;
  private final Deque<PendingPiece> pending = new ArrayDeque<>();
  private final List<byte[]> indexes = new ArrayList<>();
  private CompletableFuture<?> lastStep;
  private ByteBuffer piece;
  private long position;
  private boolean committed;
  private volatile boolean closed;

  /** {@code bufferBytes} is how far the writer may be ahead of the file system. */
  FileSink(HadoopStore store, ObjectId id, int bufferBytes) {
    this.store = store;
    this.id = id;
    this.maxPieces = Math.max(2, bufferBytes / PIECE_BYTES);
    this.file = store.submit(() -> store.createFile(id));
    this.lastStep = file;
  }

  @Override
  public long position() {
    return position;
  }

  @Override
  public void write(byte[] source, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      if (piece == null) {
        piece = nextPiece();
      }
      int part = Math.min(length - done, piece.remaining());
      piece.put(source, offset + done, part);
      done += part;
      if (!piece.hasRemaining()) {
        sendPiece();
      }
    }
    position += length;
  }

  @Override
  public void writeIndex(byte[] index) {
    indexes.add(index);
  }

  @Override
  public void awaitArrival() throws IOException {
    sendPiece();
    await(lastStep);
  }

  @Override
  public void commit(RunTable runs) throws IOException {
    sendPiece();
    byte[] footer = ObjectFooter.encode(id, position, runs, indexes);
    await(
        then(
            out -> {
              out.write(footer);
              out.close();
            }));
    committed = true;
  }

  @Override
  public void close() {
    closed = true;
    if (!committed) {
      var unused =
          lastStep.whenComplete((nothing, failure) -> store.inBackground(id, this::discard));
    }
  }

  private Void discard() throws IOException {
    try {
      if (!file.isCompletedExceptionally()) {
        file.join().close();
      }
    } finally {
      store.deleteFile(id);
    }
    return null;
  }

  private ByteBuffer nextPiece() throws IOException {
    if (pending.isEmpty() || (pending.size() < maxPieces && !pending.getFirst().written.isDone())) {
      return ByteBuffer.allocate(PIECE_BYTES);
    }
    await(pending.getFirst().written);
    return pending.removeFirst().bytes.clear();
  }

  @SuppressWarnings("ByteBufferBackingArray") // Each piece is all of its array.
  private void sendPiece() {
    ByteBuffer full = piece;
    piece = null;
    if (full != null) {
      pending.addLast(
          new PendingPiece(full, then(out -> out.write(full.array(), 0, full.position()))));
    }
  }

  /** A step that fails makes all later ones fail. */
  private CompletableFuture<?> then(Step step) {
    IoWork<Void> work =
        () -> {
          if (closed) {
            throw new IOException("The object has been given up");
          }
          step.run(file.join());
          return null;
        };
    lastStep = lastStep.thenCompose(earlier -> store.submit(work));
    return lastStep;
  }

  private void await(CompletableFuture<?> step) throws IOException {
    try {
      RpcConnection.await(step);
    } catch (IOException e) {
      throw Thread.currentThread().isInterrupted() ? e : store.cannotWrite(id, e);
    }
  }
}
