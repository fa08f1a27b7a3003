package io.rpmem.hadoop.fs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rpmem.client.tree.FileEntry;
import io.rpmem.client.tree.TreeCalls;
import io.rpmem.client.tree.TreeNodes;
import io.rpmem.client.tree.TreeNodes.Link;
import io.rpmem.client.tree.TreeSession;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.ParentNotDirectoryException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.PathIOException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.data.Stat;

/**
 * The entries along a path, from the root to as far as it exists, as they were at one moment. It
 * lasts for one attempt.
 */
final class PathWalk {
  static final int MAX_NAME_BYTES = 255;

  /** Keeps a request about one path within ZooKeeper's limit of a megabyte. */
  static final int MAX_DEPTH = 256;

  final Path path;
  final List<String> names = new ArrayList<>();
  private final TreeNodes nodes;
  private final TreeCalls calls;
  private final List<Link> links = new ArrayList<>();

  /** How many entries each directory among the links has. */
  private final List<Integer> sizes = new ArrayList<>();

  private int inodeCount;

  /** The path is qualified. */
  PathWalk(TreeNodes nodes, TreeCalls calls, Path path) throws IOException {
    this.nodes = nodes;
    this.calls = calls;
    this.path = path;
    for (Path part = path; !part.isRoot(); part = part.getParent()) {
      names.add(0, part.getName());
    }
    checkNames();
    links.add(
        nodes
            .read(calls, nodes.root())
            .filter(root -> root.entry().id() == nodes.rootId)
            .orElseThrow(nodes::gone));
    while (!isComplete() && last().entry().isDirectory()) {
      Optional<Link> next = nodes.read(calls, nodes.entry(last().entry().id(), names.get(depth())));
      if (next.isEmpty()) {
        break;
      }
      links.add(next.get());
    }
    validate();
  }

  private void checkNames() throws IOException {
    if (names.size() > MAX_DEPTH) {
      throw new PathIOException(
          path.toString(), "A path has at most %d names".formatted(MAX_DEPTH));
    }
    for (String name : names) {
      if (name.equals("..")
          || name.getBytes(UTF_8).length > MAX_NAME_BYTES
          || !UTF_8.newEncoder().canEncode(name)) {
        throw new PathIOException(
            path.toString(),
            "A name is Unicode text of at most %d bytes in UTF-8, and not '..'"
                .formatted(MAX_NAME_BYTES));
      }
    }
  }

  /** Starts the attempt again if a directory has been moved or removed since it was passed. */
  void validate() throws IOException {
    List<FileEntry> directories =
        links.stream().map(Link::entry).filter(FileEntry::isDirectory).toList();
    var inodes = directories.stream().map(entry -> calls.stat(nodes.inode(entry.id()))).toList();
    inodeCount = calls.stat(nodes.inodes()).join().orElseThrow(nodes::gone).getNumChildren();
    sizes.clear();
    for (int i = 0; i < inodes.size(); i++) {
      Optional<Stat> inode = inodes.get(i).join();
      if (inode.isEmpty() || inode.get().getVersion() != directories.get(i).generation()) {
        throw new TreeSession.Conflict();
      }
      sizes.add(inode.get().getNumChildren());
    }
  }

  /** How many of the names exist. */
  int depth() {
    return links.size() - 1;
  }

  boolean isComplete() {
    return depth() == names.size();
  }

  /** The deepest entry that exists. */
  Link last() {
    return links.get(depth());
  }

  Link target() throws FileNotFoundException {
    if (!isComplete()) {
      throw new FileNotFoundException("No such file or directory: " + path);
    }
    return last();
  }

  /** How many entries the last one has, if that is a directory. */
  int lastSize() {
    return last().entry().isDirectory() ? sizes.get(depth()) : 0;
  }

  /** The files and directories of the whole file system. */
  int inodeCount() {
    return inodeCount;
  }

  boolean passes(FileEntry entry) {
    return links.stream().anyMatch(link -> link.entry().id() == entry.id());
  }

  /** The directory that holds the last name. The path is not the root. */
  FileEntry parent() throws IOException {
    requireNoFileAbove();
    if (depth() < names.size() - 1) {
      throw new FileNotFoundException("No such directory: " + path.getParent());
    }
    return links.get(names.size() - 1).entry();
  }

  void requireNoFileAbove() throws ParentNotDirectoryException {
    if (!isComplete() && !last().entry().isDirectory()) {
      throw new ParentNotDirectoryException(
          "%s lies under the file '%s'".formatted(path, names.get(depth() - 1)));
    }
  }

  /** What makes a change fail if the path leads elsewhere by then. They go first in it. */
  List<Op> checks() {
    return links.stream()
        .map(link -> nodes.check(link.entry()))
        .collect(Collectors.toCollection(ArrayList::new));
  }
}
