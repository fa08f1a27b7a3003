package io.rpmem.cli.server;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/** Where a server overflows to when it is not told. A home folder would often be on NFS. */
final class DefaultOverflow {
  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");

  private DefaultOverflow() {}

  /**
   * Anyone may write to {@code shared}. A user's servers each make their own folder in the result.
   */
  static Path in(Path shared) throws IOException {
    if (!Files.isWritable(shared) || Files.getFileStore(shared).type().equals("tmpfs")) {
      throw new IOException(
          shared + " is not a writable folder on a disk. Give --overflow-dir one that is.");
    }
    Object user = Files.getAttribute(Path.of("/proc/self"), "unix:uid");
    Path own = shared.resolve("rpmem-" + user);
    try {
      Files.createDirectory(own, PosixFilePermissions.asFileAttribute(PRIVATE));
    } catch (FileAlreadyExistsException e) {
      PosixFileAttributes found =
          Files.readAttributes(own, PosixFileAttributes.class, NOFOLLOW_LINKS);
      if (!found.isDirectory()
          || !found.permissions().equals(PRIVATE)
          || !Files.getAttribute(own, "unix:uid", NOFOLLOW_LINKS).equals(user)) {
        throw new IOException(
            own + " is not a private folder of this user. Remove it, or give --overflow-dir.", e);
      }
    }
    return own;
  }
}
