package io.rpmem.transport;

import io.rpmem.jni.NativeException;
import java.io.IOException;

/** The limit on pinned memory, which an RDMA card needs for every byte that it may touch. */
public final class Memlock {
  private static final long CAP_IPC_LOCK = 1L << 14;
  private static final long MIB = 1 << 20;

  /** A card's queues are pinned too. This much covers them for hundreds of connections. */
  public static final long QUEUE_BYTES = 16 * MIB;

  private Memlock() {}

  /** How much this process may pin, or {@link Long#MAX_VALUE} if there is no limit. */
  public static long limitBytes() {
    long capabilities =
        ProcessStatus.field("CapEff").map(hex -> Long.parseUnsignedLong(hex, 16)).orElse(0L);
    // The capability lifts the limit only outside user namespaces, where every id maps to itself.
    boolean hostUser =
        ProcessStatus.lineAfter("uid_map", "").map(map -> map.endsWith(" 4294967295")).orElse(true);
    if (hostUser && (capabilities & CAP_IPC_LOCK) != 0) {
      return Long.MAX_VALUE;
    }
    return ProcessStatus.lineAfter("limits", "Max locked memory")
        .filter(limits -> !limits.startsWith("unlimited"))
        .map(Memlock::firstNumber)
        .orElse(Long.MAX_VALUE);
  }

  static String describeLimit() {
    long limit = limitBytes();
    return limit == Long.MAX_VALUE ? "unlimited" : limit / 1024 + " KiB";
  }

  /** Whether the limit explains a failure to pin {@code bytes} more, and the card's queues. */
  static boolean isCause(int errno, long bytes) {
    return (errno == NativeException.ENOMEM || errno == NativeException.EPERM)
        && needBytes(bytes) > limitBytes();
  }

  static MemlockException exceeded(long bytes, IOException cause, SettingNames names) {
    return new MemlockException(
        ("The memlock limit is %s, but RDMA needs at least %d KiB of pinned memory here (%s)."
                + " Raise the limit for whatever starts this process: `ulimit -l unlimited`,"
                + " `* - memlock unlimited` in /etc/security/limits.conf, LimitMEMLOCK=infinity in"
                + " its systemd unit, or `--ulimit memlock=-1` for a container. %s")
            .formatted(
                describeLimit(), needBytes(bytes) / 1024, cause.getMessage(), names.pinLess())
            .strip(),
        cause);
  }

  private static long needBytes(long moreBytes) {
    long pinnedKib = ProcessStatus.field("VmPin").map(Memlock::firstNumber).orElse(0L);
    return pinnedKib * 1024 + moreBytes + QUEUE_BYTES;
  }

  private static long firstNumber(String text) {
    return Long.parseLong(text.split("\\s", 2)[0]);
  }
}
