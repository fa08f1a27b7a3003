package io.rpmem.hadoop.fs;

import io.rpmem.client.members.HostPort;
import io.rpmem.client.tree.FileEntry;
import io.rpmem.client.tree.FileEntry.Attributes;
import io.rpmem.client.tree.TreeSession;
import io.rpmem.hadoop.fs.FileTree.IfPresent;
import io.rpmem.store.protocol.StoreAddress;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsStatus;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.ParentNotDirectoryException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Progressable;

/** {@code rpmem://NAME/path}. Its name is public API; its methods are Hadoop's. Thread-safe. */
public final class RpmemFileSystem extends FileSystem {
  static final String SCHEME = "rpmem";

  private static final long DEFAULT_BLOCK_BYTES = 128 << 20;
  private static final long MIN_BLOCK_BYTES = 1 << 20;
  private static final long MAX_BLOCK_BYTES = 1 << 30;

  static {
    register();
  }

  /** It spares {@link #getFileBlockLocations} a walk for each file of a listing. */
  private static final class Status extends FileStatus {
    private static final long serialVersionUID = 1L;

    /** Null in a copy that was serialized. */
    private final transient FileEntry entry;

    Status(Path path, FileEntry entry) {
      super(
          entry.layout().length(),
          entry.isDirectory(),
          entry.layout().replicas(),
          entry.layout().blockBytes(),
          entry.attributes().modifiedMillis(),
          /* access_time= */ 0,
          new FsPermission((short) entry.attributes().mode()),
          entry.attributes().owner(),
          entry.attributes().group(),
          path);
      this.entry = entry;
    }
  }

  private final AtomicBoolean closed = new AtomicBoolean();
  private URI uri;
  private String user;
  private Mount mount;
  private volatile Path workingDirectory;

  /** For Hadoop. */
  public RpmemFileSystem() {}

  /**
   * Names this class and {@link RpmemFs} in Hadoop's defaults, as HDFS does. {@code FileContext}
   * reads no service file, and {@code FileSystem} reads them once, before Spark adds {@code
   * --jars}.
   */
  public static void register() {
    Configuration.addDefaultResource("rpmem-default.xml");
  }

  @Override
  public void initialize(URI name, Configuration conf) throws IOException {
    super.initialize(name, conf);
    setConf(conf);
    MountSettings settings = MountSettings.of(name, conf);
    uri = URI.create(SCHEME + "://" + name.getAuthority());
    user = UserGroupInformation.getCurrentUser().getShortUserName();
    workingDirectory = new Path("/user", user).makeQualified(uri, null);
    mount = Mount.retain(settings, attributes(FsPermission.getDirDefault()));
  }

  @Override
  public String getScheme() {
    return SCHEME;
  }

  @Override
  public URI getUri() {
    return uri;
  }

  /** There are no delegation tokens, so Spark and YARN must not look the name up as a host. */
  @Override
  public String getCanonicalServiceName() {
    return null;
  }

  @Override
  public Path getWorkingDirectory() {
    return workingDirectory;
  }

  @Override
  public void setWorkingDirectory(Path directory) {
    workingDirectory = makeQualified(directory);
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    statistics.incrementReadOps(1);
    return new Status(makeQualified(path), tree().find(makeQualified(path)));
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    statistics.incrementLargeReadOps(1);
    return tree().list(makeQualified(path)).entrySet().stream()
        .map(each -> new Status(each.getKey(), each.getValue()))
        .toArray(FileStatus[]::new);
  }

  @Override
  public BlockLocation[] getFileBlockLocations(FileStatus status, long start, long length)
      throws IOException {
    if (status == null || start < 0 || length < 0) {
      return super.getFileBlockLocations(status, start, length);
    }
    FileEntry file =
        status instanceof Status ours && ours.entry != null
            ? ours.entry
            : tree().find(makeQualified(status.getPath()));
    FileEntry.Layout layout = file.layout();
    List<BlockLocation> locations = new ArrayList<>();
    for (long at = start; at < layout.length() && at - start < Math.max(length, 1); ) {
      long block = at / layout.blockBytes();
      long offset = block * layout.blockBytes();
      at = Math.min(offset + layout.blockBytes(), layout.length());
      List<StoreAddress> holders = mount.blocks.holders(file, block);
      locations.add(
          new BlockLocation(
              holders.stream()
                  .map(store -> new HostPort(store.host(), store.port()).toString())
                  .toArray(String[]::new),
              holders.stream().map(StoreAddress::host).toArray(String[]::new),
              offset,
              at - offset));
    }
    return locations.toArray(BlockLocation[]::new);
  }

  @Override
  public FSDataInputStream open(Path path, int bufferBytes) throws IOException {
    statistics.incrementReadOps(1);
    Path whole = makeQualified(path);
    FileEntry file = tree().find(whole);
    if (file.isDirectory()) {
      throw new FileNotFoundException(whole + " is a directory");
    }
    return new FSDataInputStream(
        new RpmemInputStream(new FileRanges(mount, whole, file), statistics));
  }

  /** Every file gets the replicas of {@code fs.rpmem.replicas}. */
  @Override
  public FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrite,
      int bufferBytes,
      short replication,
      long blockBytes,
      Progressable progress)
      throws IOException {
    return create(
        path,
        permission,
        overwrite,
        blockBytes,
        Optional.of(attributes(FsPermission.getDirDefault())));
  }

  @Override
  public FSDataOutputStream createNonRecursive(
      Path path,
      FsPermission permission,
      EnumSet<CreateFlag> flags,
      int bufferBytes,
      short replication,
      long blockBytes,
      Progressable progress)
      throws IOException {
    if (flags.contains(CreateFlag.APPEND)) {
      return append(path);
    }
    return create(
        path, permission, flags.contains(CreateFlag.OVERWRITE), blockBytes, Optional.empty());
  }

  private FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrite,
      long blockBytes,
      Optional<Attributes> parents)
      throws IOException {
    statistics.incrementWriteOps(1);
    FileEntry file =
        FileEntry.newFile(
            attributes(Objects.requireNonNullElse(permission, FsPermission.getFileDefault())),
            Math.max(MIN_BLOCK_BYTES, Math.min(blockBytes, MAX_BLOCK_BYTES)),
            mount.settings.replicas());
    var draft = new FileTree.Draft(makeQualified(path), file);
    try {
      tree().create(draft, overwrite, parents);
    } catch (TreeSession.UnknownOutcome e) {
      mount.abandon(draft);
      throw e;
    }
    return new FSDataOutputStream(new RpmemOutputStream(mount, draft), statistics);
  }

  @Override
  public FSDataOutputStream append(Path path, int bufferBytes, Progressable progress) {
    throw new UnsupportedOperationException(
        "%s cannot be appended to, as a closed file never changes. Write a new file."
            .formatted(path));
  }

  @Override
  public boolean mkdirs(Path path, FsPermission permission) throws IOException {
    statistics.incrementWriteOps(1);
    tree()
        .mkdirs(
            makeQualified(path),
            attributes(Objects.requireNonNullElse(permission, FsPermission.getDirDefault())));
    return true;
  }

  /** As on HDFS, it returns false for a missing source or parent, and for a target that exists. */
  @Override
  public boolean rename(Path source, Path target) throws IOException {
    try {
      rename(source, target, IfPresent.MOVE_INTO);
      return true;
    } catch (FileNotFoundException
        | FileAlreadyExistsException
        | ParentNotDirectoryException
        | FileTree.RenameException refused) {
      return false;
    }
  }

  /** Hadoop's own would check, delete and then rename. */
  @Override
  @SuppressWarnings("deprecation") // FileContext and FileUtil.rename call it.
  protected void rename(Path source, Path target, Options.Rename... options) throws IOException {
    rename(
        source,
        target,
        options != null && List.of(options).contains(Options.Rename.OVERWRITE)
            ? IfPresent.REPLACE
            : IfPresent.FAIL);
  }

  void rename(Path source, Path target, IfPresent ifPresent) throws IOException {
    statistics.incrementWriteOps(1);
    tree().rename(makeQualified(source), makeQualified(target), ifPresent);
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    statistics.incrementWriteOps(1);
    return tree().delete(makeQualified(path), recursive);
  }

  @Override
  public void setPermission(Path path, FsPermission permission) throws IOException {
    tree()
        .update(
            makeQualified(path),
            old ->
                new Attributes(
                    old.modifiedMillis(), permission.toShort(), old.owner(), old.group()));
  }

  /** Null leaves a name as it is. */
  @Override
  public void setOwner(Path path, String owner, String group) throws IOException {
    if (Stream.of(owner, group)
        .anyMatch(name -> name != null && name.length() > PathWalk.MAX_NAME_BYTES)) {
      throw new IOException(
          "An owner or a group has at most %d characters.".formatted(PathWalk.MAX_NAME_BYTES));
    }
    tree()
        .update(
            makeQualified(path),
            old ->
                new Attributes(
                    old.modifiedMillis(),
                    old.mode(),
                    Objects.toString(owner, old.owner()),
                    Objects.toString(group, old.group())));
  }

  @Override
  public void setTimes(Path path, long modifiedMillis, long accessedMillis) throws IOException {
    tree()
        .update(
            makeQualified(path), old -> modifiedMillis < 0 ? old : old.modifiedAt(modifiedMillis));
  }

  @Override
  public boolean setReplication(Path path, short replication) {
    return false;
  }

  @Override
  public short getDefaultReplication(Path path) {
    return (short) mount.settings.replicas();
  }

  @Override
  public long getDefaultBlockSize(Path path) {
    return DEFAULT_BLOCK_BYTES;
  }

  @Override
  @SuppressWarnings("deprecation") // FileContext takes its block size from here.
  public long getDefaultBlockSize() {
    return DEFAULT_BLOCK_BYTES;
  }

  /** Of the servers' pools, for all their tenants and without overflow. */
  @Override
  public FsStatus getStatus(Path path) throws IOException {
    return mount.blocks.status();
  }

  @Override
  public void close() throws IOException {
    try {
      super.close();
    } finally {
      if (mount != null && !closed.getAndSet(true)) {
        mount.release();
      }
    }
  }

  private FileTree tree() throws IOException {
    if (closed.get()) {
      throw new IOException("The file system has been closed");
    }
    return mount.tree;
  }

  private Attributes attributes(FsPermission permission) {
    int mode = permission.applyUMask(FsPermission.getUMask(getConf())).toShort();
    return new Attributes(System.currentTimeMillis(), mode, user, user);
  }
}
