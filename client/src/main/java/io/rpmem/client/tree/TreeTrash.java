package io.rpmem.client.tree;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.data.Stat;

/**
 * Removes what deleted directories held. The client that deleted one does that, and servers finish
 * what it has left. Any number may work on the same directory. Thread-safe.
 *
 * @param onRemoved is told the id of each file whose blocks can go
 */
public record TreeTrash(TreeNodes nodes, LongConsumer onRemoved) {
  /** Keeps a request within ZooKeeper's limit of a megabyte, whatever the names. */
  private static final int ENTRIES_PER_REQUEST = 256;

  /** Removes the directories that have lain in the trash for that long. */
  public void removeOlderThan(Duration age) throws IOException {
    for (String name : nodes.session.retry(calls -> calls.children(nodes.trash()))) {
      long id = Long.parseUnsignedLong(name, 16);
      Optional<Stat> found = nodes.session.retry(calls -> calls.stat(nodes.trash(id)).join());
      if (found.isPresent()
          && System.currentTimeMillis() - found.get().getCtime() >= age.toMillis()) {
        remove(id);
      }
    }
  }

  /** Removes a directory that is in the trash, with all below it. */
  public void remove(long directoryId) throws IOException {
    Deque<Long> left = new ArrayDeque<>(List.of(directoryId));
    while (!left.isEmpty()) {
      long id = left.pop();
      nodes.session.retry(calls -> removeOne(calls, id, left));
    }
  }

  private Void removeOne(TreeCalls calls, long id, Deque<Long> left) throws IOException {
    List<TreeNodes.Link> links = List.copyOf(nodes.list(calls, id).values());
    for (int first = 0; first < links.size(); first += ENTRIES_PER_REQUEST) {
      var some = links.subList(first, Math.min(links.size(), first + ENTRIES_PER_REQUEST));
      List<Op> changes = new ArrayList<>();
      some.forEach(
          link ->
              changes.addAll(
                  link.entry().isDirectory() ? nodes.discard(link) : nodes.remove(link)));
      if (!calls.apply(changes)) {
        throw new TreeSession.Conflict();
      }
      for (TreeNodes.Link link : some) {
        if (link.entry().isDirectory()) {
          left.push(link.entry().id());
        } else {
          onRemoved.accept(link.entry().id());
        }
      }
    }
    if (!calls.apply(List.of(Op.delete(nodes.inode(id), -1), Op.delete(nodes.trash(id), -1)))
        && calls.stat(nodes.trash(id)).join().isPresent()) {
      throw new TreeSession.Conflict();
    }
    return null;
  }
}
