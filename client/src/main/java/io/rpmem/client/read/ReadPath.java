package io.rpmem.client.read;

/** How bytes reach a reader. */
public enum ReadPath {
  /** From this process's own store. */
  IN_PLACE,
  /** Through a read-only mapping of another store's pool on this host. */
  MAPPED,
  /** By one-sided reads. */
  FABRIC,
  /** By ranged reads of a Hadoop file system. */
  FILE_SYSTEM
}
