package io.rpmem.hadoop.fs;

import io.rpmem.client.store.ObjectOutput;
import io.rpmem.client.tree.FileEntry;
import io.rpmem.store.lifetime.IoWork;
import io.rpmem.store.protocol.StoreAddress;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.apache.hadoop.fs.FSExceptionMessages;
import org.apache.hadoop.fs.Syncable;

/**
 * Writes a file's blocks one after the other, and publishes the file when it is closed. Servers
 * pull the bytes while the caller goes on, and a block is committed while the next is written.
 * After a failure, nothing is left of the file and every call fails. Thread-safe.
 */
final class RpmemOutputStream extends OutputStream implements Syncable {
  /** Keeps a file's entry within ZooKeeper's limit of a megabyte. */
  static final int MAX_BLOCKS = 8192;

  private final Mount mount;
  private final FileTree.Draft draft;
  private final FileEntry.Layout empty;
  private final LongStream.Builder stores = LongStream.builder();

  private ObjectOutput block;
  private long blockEnd;
  private long length;

  /** Of the block before this one. It gives the addresses of the replicas. */
  private CompletableFuture<String> commit;

  private Throwable failure;
  private boolean closed;

  RpmemOutputStream(Mount mount, FileTree.Draft draft) {
    this.mount = mount;
    this.draft = draft;
    this.empty = draft.entry().layout();
  }

  @Override
  public synchronized void write(int oneByte) throws IOException {
    requireOpen();
    try {
      blockWithRoom().write(oneByte);
      length++;
    } catch (IOException | RuntimeException e) {
      throw fail(e);
    }
  }

  @Override
  public synchronized void write(byte[] source, int offset, int bytes) throws IOException {
    Objects.checkFromIndexSize(offset, bytes, source.length);
    requireOpen();
    try {
      for (int done = 0; done < bytes; ) {
        ObjectOutput current = blockWithRoom();
        int part = (int) Math.min(bytes - done, blockEnd - length);
        current.write(source, offset + done, part);
        done += part;
        length += part;
      }
    } catch (IOException | RuntimeException e) {
      throw fail(e);
    }
  }

  /** Waits until the servers have the bytes. Readers still see none before the close. */
  @Override
  public synchronized void hflush() throws IOException {
    requireOpen();
    try {
      if (block != null) {
        block.awaitArrival();
      }
    } catch (IOException | RuntimeException e) {
      throw fail(e);
    }
  }

  @Override
  public void hsync() {
    throw new UnsupportedOperationException(
        "%s is durable only once it is closed. Close it in place of hsync, or write it to another file system."
            .formatted(draft.path()));
  }

  @Override
  public synchronized void close() throws IOException {
    if (closed && failure == null) {
      return;
    }
    requireOpen();
    closed = true;
    try {
      awaitCommit();
      if (block != null) {
        addStores(block.commit());
        block = null;
      }
      mount.tree.publish(
          draft,
          new FileEntry.Layout(
              length, empty.blockBytes(), empty.replicas(), stores.build().toArray()));
    } catch (IOException | RuntimeException e) {
      throw fail(e);
    }
  }

  private ObjectOutput blockWithRoom() throws IOException {
    if (length == blockEnd) {
      long number = length / empty.blockBytes();
      if (number == MAX_BLOCKS) {
        throw new IOException(
            "A file has at most %d blocks, here of %d MiB. Create it with a larger block size, or split it."
                .formatted(MAX_BLOCKS, empty.blockBytes() >> 20));
      }
      awaitCommit();
      ObjectOutput full = block;
      block = null;
      if (full != null) {
        commit =
            CompletableFuture.supplyAsync(() -> IoWork.inFuture(full::commit), mount.transfers);
      }
      block = mount.blocks.create(draft.entry(), number);
      blockEnd += empty.blockBytes();
    }
    return block;
  }

  private void awaitCommit() throws IOException {
    if (commit != null) {
      addStores(RpcConnection.await(commit));
      commit = null;
    }
  }

  private void addStores(String replicas) throws IOException {
    StoreAddress.parseAll(replicas).forEach(store -> stores.add(store.storeId()));
  }

  private void requireOpen() throws IOException {
    if (failure != null) {
      throw explain(failure);
    } else if (closed) {
      throw new IOException(FSExceptionMessages.STREAM_IS_CLOSED);
    }
  }

  private IOException fail(Exception cause) {
    failure = cause;
    if (block != null) {
      block.close();
      block = null;
    }
    mount.abandon(draft);
    return cause instanceof InterruptedIOException interrupted ? interrupted : explain(cause);
  }

  private IOException explain(Throwable cause) {
    return new IOException(
        "Cannot write %s: %s".formatted(draft.path(), cause.getMessage()), cause);
  }
}
