package io.rpmem.store.namespace;

import io.rpmem.store.cluster.Ranking;
import io.rpmem.store.cluster.ServerLink;
import io.rpmem.store.cluster.Upload;
import io.rpmem.store.maps.OneSegment;
import io.rpmem.store.protocol.MemoryNames;
import io.rpmem.store.protocol.ServerReply.Verdict;
import io.rpmem.store.protocol.ServerRequest;
import io.rpmem.store.protocol.StoreAddress;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.security.SecureRandom;
import java.util.List;

/** A namespace's allocations. The caller draws their ids, and checks its ranges. Thread-safe. */
public final class Memory {
  private final Namespace namespace;

  public Memory(Namespace namespace) {
    this.namespace = namespace;
  }

  /** Returns the store that has the zeros. */
  public StoreAddress allocate(long id, long bytes) throws IOException {
    return namespace.retry(
        () -> {
          Ranking ranking = new Ranking(namespace.key, MemoryNames.allocation(id, bytes));
          List<StoreAddress> takers =
              ranking.place(
                  1,
                  List.of(),
                  ServerLink.addresses(namespace.live()),
                  (store, mayOverflow) ->
                      Verdict.decode(
                          namespace
                              .link(store)
                              .ask(new ServerRequest.Allocate(id, bytes, mayOverflow))));
          if (takers.isEmpty()) {
            throw new IOException("No server took the allocation. " + ranking.refusals());
          }
          return takers.get(0);
        });
  }

  public void free(StoreAddress store, long id) throws IOException {
    namespace.retry(
        () -> namespace.link(store).ask(new ServerRequest.FreeMap(MemoryNames.ALLOCATIONS, id)));
  }

  /** False if there is no such allocation. */
  public boolean read(StoreAddress store, long id, long offset, byte[] target) throws IOException {
    return namespace.retry(
        () ->
            namespace.reader.read(
                namespace.link(store), MemoryNames.ALLOCATIONS, id, offset, target));
  }

  /** False if there is no such allocation. */
  public boolean write(StoreAddress store, long id, long offset, byte[] data) throws IOException {
    try (Upload upload = namespace.retry(() -> send(store, id, offset, data))) {
      // A commit is never repeated: it might undo another client's write that came in between.
      try {
        upload.commit(OneSegment.of(0).runs(), List.of());
        return true;
      } catch (InterruptedIOException e) {
        throw e;
      } catch (IOException e) {
        ServerLink link = namespace.servers.find(store);
        if (link != null && !RangeReader.holds(link, MemoryNames.ALLOCATIONS, id)) {
          return false;
        }
        throw new IOException(
            "The write was made whole or not at all, and which is not known. " + e.getMessage(), e);
      }
    }
  }

  private Upload send(StoreAddress store, long id, long offset, byte[] data) throws IOException {
    Upload upload =
        new Upload(namespace.buffer, MemoryNames.patch(new SecureRandom().nextLong(), id, offset));
    try {
      if (!upload.begin(namespace.link(store), true).isAccepted()) {
        throw new IOException("The store %s is stopping.".formatted(store));
      }
      upload.write(data, 0, data.length);
      return upload;
    } catch (IOException | RuntimeException e) {
      upload.close();
      throw e;
    }
  }
}
