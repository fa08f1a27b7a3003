package io.rpmem.hadoop.fs;

import io.rpmem.client.cluster.ServerConnections;
import io.rpmem.client.read.FetchException;
import io.rpmem.client.store.ObjectCursor;
import io.rpmem.client.tree.FileEntry;
import io.rpmem.store.protocol.StoreAddress;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.hadoop.fs.Path;

/** Reads ranges of one file, as it was when it was opened. Thread-safe. */
record FileRanges(Mount mount, Path path, FileEntry file) {
  long length() {
    return file.layout().length();
  }

  long blockBytes() {
    return file.layout().blockBytes();
  }

  /** The range lies within the file. */
  void readFully(long position, ByteBuffer target) throws IOException {
    for (long at = position; target.hasRemaining(); ) {
      int part = (int) Math.min(target.remaining(), blockBytes() - at % blockBytes());
      readInBlock(at, target.slice(target.position(), part));
      target.position(target.position() + part);
      at += part;
    }
  }

  /** Starts to read ahead, to the end of the position's block. */
  ObjectCursor readFrom(long position) throws IOException {
    long block = position / blockBytes();
    return mount
        .blocks
        .open(file, block, mount.blocks.holders(file, block))
        .readFrom(position % blockBytes());
  }

  /** A server that is starting again is not even listed yet, so a fetch does not wait for it. */
  private void readInBlock(long position, ByteBuffer target) throws IOException {
    long block = position / blockBytes();
    ServerConnections servers = mount.blocks.servers();
    long deadline = servers.deadline();
    while (true) {
      List<StoreAddress> holders = mount.blocks.holders(file, block);
      try {
        mount
            .blocks
            .open(file, block, holders)
            .readFully(position % blockBytes(), target.duplicate());
        return;
      } catch (FetchException e) {
        if (!mount.tree.has(file)) {
          throw new FileNotFoundException(path + " was deleted or replaced while it was read");
        } else if (holders.size() == file.layout().replicas() || !servers.pause(deadline)) {
          throw new IOException(
              "Cannot read %s at %d. Start the servers that hold it. %s"
                  .formatted(path, position, e.getMessage()),
              e);
        }
      }
    }
  }
}
