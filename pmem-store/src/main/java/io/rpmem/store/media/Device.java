package io.rpmem.store.media;

import io.rpmem.jni.NativeException;
import io.rpmem.jni.PosixFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

/**
 * A directory or DAX device that can hold a pool.
 *
 * @param numaNode -1 if unknown
 */
public record Device(Path path, Medium medium, int numaNode) {
  private static final int FILE_TYPE_MASK = 0170000;
  private static final int CHARACTER_DEVICE = 0020000;

  /**
   * Finds out what {@code entry} is.
   *
   * @throws NoSuchFileException if this host lacks it
   * @throws IOException with the reason and the fix, if it cannot hold a pool
   */
  public static Device probe(Path entry) throws IOException {
    Path path = entry.toAbsolutePath();
    if (Files.notExists(path)) {
      throw new NoSuchFileException(
          null, null, path + " does not exist. Create it, or name another directory or device.");
    }
    if (isDax(path)) {
      if (!Files.isWritable(path)) {
        throw readOnly(path, "no permission");
      }
      return new Device(path, Medium.DEVDAX, numaNode(characterDevice(path)));
    }
    if (!Files.isDirectory(path)) {
      throw new IOException(
          path + " is neither a directory nor a DAX device. Name a directory, or /dev/daxN.M.");
    }
    Path blockDevice = sysfs("block", (long) Files.getAttribute(path, "unix:dev"));
    return new Device(path, mediumOfDirectory(path), numaNode(blockDevice));
  }

  public static boolean isDax(Path path) throws IOException {
    if (((int) Files.getAttribute(path, "unix:mode") & FILE_TYPE_MASK) != CHARACTER_DEVICE) {
      return false;
    }
    Path subsystem = characterDevice(path).resolve("subsystem");
    return Files.exists(subsystem) && subsystem.toRealPath().endsWith("dax");
  }

  /** The size of a DAX device. */
  public static long daxBytes(Path path) throws IOException {
    return Long.parseLong(Files.readString(characterDevice(path).resolve("size")).strip());
  }

  /** The free space of a directory, or the size of a device. */
  public long freeBytes() throws IOException {
    return medium == Medium.DEVDAX ? daxBytes(path) : path.toFile().getUsableSpace();
  }

  private static Medium mediumOfDirectory(Path directory) throws IOException {
    Path probe = directory.resolve("rpmem-" + UUID.randomUUID() + ".probe");
    try (PosixFile file = PosixFile.create(probe)) {
      Files.delete(probe);
      if (file.isOnTmpfs()) {
        return Medium.TMPFS;
      }
      return file.isOnFsdax() ? Medium.FSDAX : Medium.FILE;
    } catch (NativeException e) {
      if (e.errno() == NativeException.ENOSPC) {
        throw new IOException(directory + " is full. Free some space, or name another place.", e);
      }
      throw readOnly(directory, e.getMessage());
    }
  }

  private static IOException readOnly(Path path, String cause) {
    return new IOException(
        "%s is read-only for user %s (%s). Give that user write access, or name another place."
            .formatted(path, System.getProperty("user.name"), cause));
  }

  private static Path characterDevice(Path path) throws IOException {
    return sysfs("char", (long) Files.getAttribute(path, "unix:rdev"));
  }

  private static Path sysfs(String kind, long device) {
    long major = ((device >>> 8) & 0xfff) | ((device >>> 32) & 0xfffff000L);
    long minor = (device & 0xff) | ((device >>> 12) & 0xffffff00L);
    return Path.of("/sys/dev", kind, major + ":" + minor);
  }

  private static int numaNode(Path sysfs) throws IOException {
    // A DAX device, a whole disk, a partition.
    for (String name : List.of("numa_node", "device/numa_node", "../device/numa_node")) {
      if (Files.isReadable(sysfs.resolve(name))) {
        return Integer.parseInt(Files.readString(sysfs.resolve(name)).strip());
      }
    }
    return -1;
  }
}
