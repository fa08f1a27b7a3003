package io.rpmem.store.media;

import java.util.Locale;

/** What a pool's bytes are kept on. */
public enum Medium {
  /** A DAX character device: PMem or CXL memory. */
  DEVDAX,
  /** Files on a file system mounted with DAX. */
  FSDAX,
  /** Files in DRAM. */
  TMPFS,
  /** Files behind the page cache. */
  FILE;

  /** The name in logs and metrics. */
  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Whether flushing the CPU's cache is what makes a store durable. */
  public boolean isDax() {
    return this == DEVDAX || this == FSDAX;
  }

  /**
   * Whether it pays to take its page faults ahead of writers. That would write out a disk file's
   * zeros, and a device faults 2 MiB at a time anyway.
   */
  public boolean isWorthPopulating() {
    return this == TMPFS || this == FSDAX;
  }

  /** Whether a card can pin it. The file system may move the pages of the other media. */
  public boolean isPinnable() {
    return this == DEVDAX || this == TMPFS;
  }
}
