package io.rpmem.hadoop.fs;

import io.rpmem.client.tree.FileEntry;
import io.rpmem.client.tree.FileEntry.Attributes;
import io.rpmem.client.tree.FileEntry.Layout;
import io.rpmem.client.tree.TreeCalls;
import io.rpmem.client.tree.TreeNodes;
import io.rpmem.client.tree.TreeNodes.Link;
import io.rpmem.client.tree.TreeSession;
import io.rpmem.client.tree.TreeTrash;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.function.UnaryOperator;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.PathIOException;
import org.apache.hadoop.fs.PathIsNotEmptyDirectoryException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.data.Stat;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The operations on a file system's tree. Each reads what it needs, and makes its whole change in
 * one transaction, which fails if any of that has changed. Paths are qualified. Thread-safe.
 */
final class FileTree {
  /** ZooKeeper sends all of a directory's names in one reply. */
  static final int MAX_NAMES = 100_000;

  /** ZooKeeper keeps the whole tree on its heap. */
  static final int MAX_INODES = 1_000_000;

  private static final Logger LOG = LoggerFactory.getLogger(FileTree.class);

  /** What a rename does if its target exists. */
  enum IfPresent {
    FAIL,
    REPLACE,
    /** If it is a directory. Otherwise the rename fails. */
    MOVE_INTO
  }

  /** A file that is being written. It follows its directory if that is renamed. */
  static final class Draft {
    private final Path path;
    private final FileEntry entry;

    /** Set before the file is in the tree, so that a create whose reply was lost can be undone. */
    private volatile long directoryId;

    Draft(Path path, FileEntry entry) {
      this.path = path;
      this.entry = entry;
    }

    Path path() {
      return path;
    }

    FileEntry entry() {
      return entry;
    }
  }

  /** A rename that the tree's shape rules out. */
  static final class RenameException extends PathIOException {
    private static final long serialVersionUID = 1L;

    RenameException(Path path, String reason) {
      super(path.toString(), reason);
    }
  }

  private final TreeNodes nodes;
  private final TreeSession session;
  private final LongConsumer onRemoved;

  /** {@code onRemoved} is told the id of each file whose blocks can go. */
  FileTree(TreeNodes nodes, LongConsumer onRemoved) {
    this.nodes = nodes;
    this.session = nodes.session;
    this.onRemoved = onRemoved;
  }

  FileEntry find(Path path) throws IOException {
    return session.retry(calls -> new PathWalk(nodes, calls, path).target().entry());
  }

  /** Whether the file is still there, under any name. */
  boolean has(FileEntry file) throws IOException {
    return session.retry(calls -> calls.stat(nodes.inode(file.id())).join().isPresent());
  }

  /** A directory's entries in the order of their names, or a file's own. */
  Map<Path, FileEntry> list(Path path) throws IOException {
    return session.retry(
        calls -> {
          var walk = new PathWalk(nodes, calls, path);
          FileEntry entry = walk.target().entry();
          if (!entry.isDirectory()) {
            return Map.of(path, entry);
          }
          Map<Path, FileEntry> entries = new LinkedHashMap<>();
          // Without the prefix, a name with a colon would be taken for a scheme.
          nodes
              .list(calls, entry.id())
              .forEach((name, link) -> entries.put(new Path(path, "./" + name), link.entry()));
          walk.validate();
          return entries;
        });
  }

  void mkdirs(Path path, Attributes attributes) throws IOException {
    session.retry(
        calls -> {
          var walk = new PathWalk(nodes, calls, path);
          if (!walk.isComplete()) {
            List<Op> changes = walk.checks();
            addDirectories(walk, walk.names.size(), attributes, changes);
            nodes.commit(calls, changes);
          } else if (!walk.last().entry().isDirectory()) {
            throw new FileAlreadyExistsException(path + " is a file");
          }
          return null;
        });
  }

  /**
   * Takes the name for an open file. A closed file that is overwritten keeps it until {@link
   * #publish}, so a write that fails loses nothing.
   *
   * @param parents those of the directories to make, or empty if they have to exist
   */
  void create(Draft draft, boolean overwrites, Optional<Attributes> parents) throws IOException {
    session.retry(
        calls -> {
          var walk = new PathWalk(nodes, calls, draft.path);
          List<Op> changes = walk.checks();
          FileEntry present = walk.isComplete() ? walk.last().entry() : null;
          if (present != null && (present.isDirectory() || !overwrites)) {
            throw new FileAlreadyExistsException(
                draft.path + (present.isDirectory() ? " is a directory" : " exists already"));
          } else if (present != null) {
            draft.directoryId = walk.parent().id();
          } else {
            if (parents.isEmpty()) {
              walk.parent();
            }
            draft.directoryId =
                addDirectories(walk, walk.names.size() - 1, parents.orElse(null), changes);
          }
          // It may be a killed writer's, whose session has not expired yet.
          boolean displaces = present != null && present.type() == FileEntry.Type.OPEN_FILE;
          if (displaces) {
            changes.addAll(nodes.remove(walk.last()));
          }
          changes.add(nodes.createInode(draft.entry));
          if (present == null || displaces) {
            changes.add(nodes.createEntry(draft.directoryId, draft.path.getName(), draft.entry));
          }
          nodes.commit(calls, changes);
          return null;
        });
  }

  /**
   * Adds the missing directories among the first names, and returns the id of the last of those.
   */
  private long addDirectories(PathWalk walk, int count, Attributes attributes, List<Op> changes)
      throws IOException {
    walk.requireNoFileAbove();
    requireRoom(walk);
    if (walk.inodeCount() + walk.names.size() - walk.depth() > MAX_INODES) {
      throw new PathIOException(
          walk.path.toString(),
          "A file system has at most %d files and directories. Delete some, or write fewer and larger files"
              .formatted(MAX_INODES));
    }
    long parentId = walk.last().entry().id();
    for (String name : walk.names.subList(walk.depth(), count)) {
      FileEntry directory = FileEntry.newDirectory(attributes);
      changes.add(nodes.createInode(directory));
      changes.add(nodes.createEntry(parentId, name, directory));
      parentId = directory.id();
    }
    return parentId;
  }

  private static void requireRoom(PathWalk walk) throws IOException {
    if (walk.lastSize() >= MAX_NAMES) {
      throw new PathIOException(
          walk.path.toString(),
          "A directory has at most %d names. Spread the files over several".formatted(MAX_NAMES));
    }
  }

  /** Shows a file whose blocks have all been committed. */
  void publish(Draft draft, Layout layout) throws IOException {
    session.retry(
        calls -> {
          if (calls.stat(nodes.inode(draft.entry.id())).join().isEmpty()
              || calls.stat(nodes.inode(draft.directoryId)).join().isEmpty()) {
            throw new FileNotFoundException(
                "%s was not stored: it was deleted or replaced while it was written, or its writer lost ZooKeeper for too long. For the last, raise %stimeout."
                    .formatted(draft.path, MountSettings.PREFIX));
          }
          Optional<Link> present = entryAt(calls, draft);
          Optional<Link> replaced = present.filter(link -> link.entry().id() != draft.entry.id());
          if (replaced.isPresent() && replaced.get().entry().isDirectory()) {
            throw new FileAlreadyExistsException(draft.path + " has become a directory");
          }
          Attributes attributes =
              (present.isPresent() && replaced.isEmpty() ? present.get().entry() : draft.entry)
                  .attributes();
          var file =
              new FileEntry(
                  draft.entry.id(),
                  0,
                  FileEntry.Type.FILE,
                  attributes.modifiedAt(System.currentTimeMillis()),
                  layout);
          List<Op> changes = new ArrayList<>(removal(draft, present));
          replaced.ifPresent(link -> changes.addAll(nodes.remove(link)));
          // Its version is never 0 again, so nothing that was meant for the open file applies.
          changes.add(nodes.createInode(file));
          changes.add(nodes.raiseVersion(file));
          changes.add(nodes.createEntry(draft.directoryId, draft.path.getName(), file.moved()));
          nodes.commit(calls, changes);
          replaced.ifPresent(link -> onRemoved.accept(link.entry().id()));
          return null;
        });
  }

  /** Removes an open file. It leaves one alone that was published, though the reply was lost. */
  void abandon(Draft draft) throws IOException {
    session.retry(
        calls -> {
          Optional<Stat> inode = calls.stat(nodes.inode(draft.entry.id())).join();
          if (inode.isPresent() && inode.get().getVersion() > 0) {
            return null;
          } else if (inode.isPresent() && !calls.apply(removal(draft, entryAt(calls, draft)))) {
            throw new TreeSession.Conflict();
          }
          onRemoved.accept(draft.entry.id());
          return null;
        });
  }

  private Optional<Link> entryAt(TreeCalls calls, Draft draft) throws IOException {
    return nodes.read(calls, nodes.entry(draft.directoryId, draft.path.getName()));
  }

  /** Removes an open file's inode, and its entry if it has one. */
  private List<Op> removal(Draft draft, Optional<Link> present) {
    List<Op> changes = new ArrayList<>(List.of(Op.delete(nodes.inode(draft.entry.id()), 0)));
    present
        .filter(link -> link.entry().id() == draft.entry.id())
        .ifPresent(link -> changes.add(Op.delete(link.node(), link.version())));
    return changes;
  }

  void rename(Path source, Path target, IfPresent ifPresent) throws IOException {
    session.retry(
        calls -> {
          var from = new PathWalk(nodes, calls, source);
          Link moving = from.target();
          if (source.isRoot()) {
            throw new RenameException(source, "The root cannot be renamed");
          } else if (moving.entry().type() == FileEntry.Type.OPEN_FILE) {
            throw new PathIOException(
                source.toString(), "A file cannot be renamed before it is closed");
          }
          var to = new PathWalk(nodes, calls, target);
          if (ifPresent == IfPresent.MOVE_INTO
              && to.isComplete()
              && to.last().entry().isDirectory()) {
            to = new PathWalk(nodes, calls, new Path(target, "./" + source.getName()));
          }
          if (ifPresent == IfPresent.MOVE_INTO && to.path.equals(source)) {
            return null;
          }
          // With the checks of both paths, two renames cannot make a cycle.
          List<Op> changes = from.checks();
          changes.addAll(to.checks());
          if (to.isComplete()) {
            requireReplaceable(to, moving.entry(), ifPresent);
            changes.addAll(nodes.remove(to.last()));
          } else if (to.parent().id() != from.parent().id()) {
            requireRoom(to);
          }
          if (to.passes(moving.entry())) {
            throw new RenameException(source, "A directory cannot be moved into itself");
          }
          changes.addAll(nodes.unlink(moving));
          changes.add(
              nodes.createEntry(to.parent().id(), to.path.getName(), moving.entry().moved()));
          nodes.commit(calls, changes);
          if (to.isComplete() && !to.last().entry().isDirectory()) {
            onRemoved.accept(to.last().entry().id());
          }
          return null;
        });
  }

  private static void requireReplaceable(PathWalk to, FileEntry moving, IfPresent ifPresent)
      throws IOException {
    FileEntry present = to.last().entry();
    if (present.isDirectory() != moving.isDirectory()) {
      throw new RenameException(to.path, "A file and a directory cannot replace each other");
    } else if (ifPresent != IfPresent.REPLACE || present.id() == moving.id()) {
      throw new FileAlreadyExistsException(to.path + " exists already");
    } else if (to.lastSize() > 0) {
      throw new PathIsNotEmptyDirectoryException(to.path.toString());
    }
  }

  /** False if there is nothing of that name, and for the root, which stays. */
  boolean delete(Path path, boolean recursive) throws IOException {
    PathWalk removed =
        session.retry(
            calls -> {
              var walk = new PathWalk(nodes, calls, path);
              if (walk.isComplete() && walk.lastSize() > 0 && !recursive) {
                throw new PathIsNotEmptyDirectoryException(path.toString());
              } else if (!walk.isComplete() || path.isRoot()) {
                return null;
              }
              List<Op> changes = walk.checks();
              changes.addAll(
                  walk.lastSize() > 0 ? nodes.discard(walk.last()) : nodes.remove(walk.last()));
              nodes.commit(calls, changes);
              return walk;
            });
    if (removed == null) {
      return false;
    }
    FileEntry entry = removed.last().entry();
    if (!entry.isDirectory()) {
      onRemoved.accept(entry.id());
    } else if (removed.lastSize() > 0) {
      try {
        new TreeTrash(nodes, onRemoved).remove(entry.id());
      } catch (IOException e) {
        LOG.warn("{} is deleted, and the servers free its space later. {}", path, e.getMessage());
      }
    }
    return true;
  }

  void update(Path path, UnaryOperator<Attributes> change) throws IOException {
    session.retry(
        calls -> {
          var walk = new PathWalk(nodes, calls, path);
          Link link = walk.target();
          List<Op> changes = walk.checks();
          changes.add(
              Op.setData(
                  link.node(),
                  link.entry().with(change.apply(link.entry().attributes())).encode(),
                  link.version()));
          nodes.commit(calls, changes);
          return null;
        });
  }
}
