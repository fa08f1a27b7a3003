package io.rpmem.client.tree;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.PERSISTENT;

import io.rpmem.store.codec.FieldDecoder;
import io.rpmem.store.codec.FieldEncoder;
import java.io.IOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;

/**
 * Where one file system lies in ZooKeeper. Thread-safe.
 *
 * <pre>
 * files/NAME                  | format: text | tenant's key: 2 i64 | root's id: i64 |
 * files/NAME/root             the root's {@link FileEntry}
 * files/NAME/inodes/ID        one for each file and directory, with no data
 * files/NAME/inodes/ID/CHILD  an entry of that directory, under its URL-encoded name
 * files/NAME/trash/ID         a directory that was deleted, and still has entries
 * files/NAME/receipts/UUID    a change whose reply is on its way
 * </pre>
 *
 * ZooKeeper cannot rename, so entries are keyed by their directory's id, and moving one entry moves
 * a tree. Whatever moves or removes an entry raises its inode's version or removes the inode. So a
 * check of that version proves that an entry which was read is still there, even if its name has
 * been used again. A file has its inode before its first block, so a block without one is garbage.
 */
public final class TreeNodes {
  /** What servers know a file system's tenant by, before its name. */
  public static final String TENANT_PREFIX = "rpmem://";

  private static final String FORMAT = "rpmem-fs-v1";

  /** An entry, and the node that it was read from. */
  public record Link(String node, int version, FileEntry entry) {}

  public final TreeSession session;
  public final UUID tenantKey;
  public final long rootId;
  private final String base;

  private TreeNodes(TreeSession session, String base, UUID tenantKey, long rootId) {
    this.session = session;
    this.base = base;
    this.tenantKey = tenantKey;
    this.rootId = rootId;
  }

  public static Optional<TreeNodes> find(TreeSession session, String name) throws IOException {
    String base = baseOf(session, name);
    Optional<TreeCalls.Node> found = session.retry(calls -> calls.get(base).join());
    if (found.isEmpty()) {
      return Optional.empty();
    }
    var in = new FieldDecoder(found.get().data());
    String format = in.getText(found.get().data().length);
    if (!format.equals(FORMAT)) {
      throw new IOException(
          "%s has the format %s, of a newer release, and nothing was changed. Run the newer release."
              .formatted(TENANT_PREFIX + name, format));
    }
    return Optional.of(new TreeNodes(session, base, in.getUuid(), in.getLong()));
  }

  /**
   * The tenant's key is drawn here, so a ZooKeeper that has lost its data cannot make servers take
   * the former blocks for garbage.
   */
  public static TreeNodes findOrCreate(TreeSession session, String name, FileEntry root)
      throws IOException {
    Optional<TreeNodes> found = find(session, name);
    if (found.isPresent()) {
      return found.get();
    }
    var fresh = new TreeNodes(session, baseOf(session, name), UUID.randomUUID(), root.id());
    byte[] head =
        new FieldEncoder().putText(FORMAT).putUuid(fresh.tenantKey).putLong(root.id()).toBytes();
    List<Op> nodes =
        new ArrayList<>(
            List.of(
                session.create(fresh.base, head, PERSISTENT),
                session.create(fresh.root(), root.encode(), PERSISTENT)));
    for (String node :
        List.of(fresh.inodes(), fresh.inode(root.id()), fresh.trash(), fresh.receipts())) {
      nodes.add(session.create(node, new byte[0], PERSISTENT));
    }
    session.retry(calls -> calls.apply(nodes));
    return find(session, name).orElseThrow(fresh::gone);
  }

  private static String baseOf(TreeSession session, String name) {
    return session.url.filesPath() + "/" + URLEncoder.encode(name, UTF_8);
  }

  public String root() {
    return base + "/root";
  }

  public String inodes() {
    return base + "/inodes";
  }

  public String inode(long id) {
    return inodes() + "/" + Long.toHexString(id);
  }

  public String entry(long directoryId, String name) {
    return inode(directoryId) + "/" + URLEncoder.encode(name, UTF_8);
  }

  String trash() {
    return base + "/trash";
  }

  String trash(long directoryId) {
    return trash() + "/" + Long.toHexString(directoryId);
  }

  private String receipts() {
    return base + "/receipts";
  }

  public IOException gone() {
    return new IOException(
        "The file system is no longer in ZooKeeper, at %s. Restore ZooKeeper's data."
            .formatted(base));
  }

  /** Like {@link TreeSession#commit}. */
  public void commit(TreeCalls calls, List<Op> changes) throws IOException {
    session.commit(calls, receipts() + "/" + UUID.randomUUID(), changes);
  }

  public Optional<Link> read(TreeCalls calls, String node) throws IOException {
    return link(node, calls.get(node).join());
  }

  /** A directory's entries by name, with the names that it had at one moment. */
  public SortedMap<String, Link> list(TreeCalls calls, long directoryId) throws IOException {
    Map<String, Link> known = new HashMap<>();
    while (true) {
      List<String> children = calls.children(inode(directoryId));
      Map<String, CompletableFuture<Optional<TreeCalls.Node>>> answers = new HashMap<>();
      children.stream()
          .filter(child -> !known.containsKey(child))
          .forEach(child -> answers.put(child, calls.get(inode(directoryId) + "/" + child)));
      for (var answer : answers.entrySet()) {
        link(inode(directoryId) + "/" + answer.getKey(), answer.getValue().join())
            .ifPresent(link -> known.put(answer.getKey(), link));
      }
      // One that has gone may be there under a new name.
      if (known.keySet().containsAll(children)) {
        SortedMap<String, Link> byName = new TreeMap<>();
        children.forEach(child -> byName.put(URLDecoder.decode(child, UTF_8), known.get(child)));
        return byName;
      }
    }
  }

  /** Gives a new file or directory its inode. That of an open file goes with this session. */
  public Op createInode(FileEntry entry) {
    return session.create(inode(entry.id()), new byte[0], modeOf(entry));
  }

  public Op createEntry(long directoryId, String name, FileEntry entry) {
    return session.create(entry(directoryId, name), entry.encode(), modeOf(entry));
  }

  /** Fails if the entry has been moved or removed. */
  public Op check(FileEntry entry) {
    return Op.check(inode(entry.id()), entry.generation());
  }

  /** Takes an entry out of its directory, to put it elsewhere as {@link FileEntry#moved}. */
  public List<Op> unlink(Link link) {
    return List.of(Op.delete(link.node, link.version), raiseVersion(link.entry));
  }

  public Op raiseVersion(FileEntry entry) {
    return Op.setData(inode(entry.id()), new byte[0], entry.generation());
  }

  /** Removes a file, or a directory that is empty. */
  public List<Op> remove(Link link) {
    return List.of(
        Op.delete(link.node, link.version),
        Op.delete(inode(link.entry.id()), link.entry.generation()));
  }

  /** Removes a directory, and leaves what it holds to the {@link TreeTrash}. */
  public List<Op> discard(Link link) {
    List<Op> changes = new ArrayList<>(unlink(link));
    changes.add(session.create(trash(link.entry.id()), new byte[0], PERSISTENT));
    return changes;
  }

  private static CreateMode modeOf(FileEntry entry) {
    return entry.type() == FileEntry.Type.OPEN_FILE ? CreateMode.EPHEMERAL : PERSISTENT;
  }

  private static Optional<Link> link(String node, Optional<TreeCalls.Node> found)
      throws IOException {
    return found.isEmpty()
        ? Optional.empty()
        : Optional.of(new Link(node, found.get().version(), FileEntry.decode(found.get().data())));
  }
}
