package io.rpmem.store.share;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * A moving estimate of what a link carries while paced turns are under way on it. A window that is
 * some milliseconds of this grows until turns take that long. One thread at a time.
 */
final class Throughput {
  private static final long SAMPLE_NANOS = MILLISECONDS.toNanos(25);

  private long bytes;
  private long nanos;
  private double bytesPerNano;

  void addNanos(long more) {
    nanos += more;
  }

  void addBytes(long more) {
    bytes += more;
    if (nanos >= SAMPLE_NANOS) {
      double sample = (double) bytes / nanos;
      bytesPerNano = bytesPerNano == 0 ? sample : (3 * bytesPerNano + sample) / 4;
      bytes = 0;
      nanos = 0;
    }
  }

  /** 0 until there is an estimate. */
  double bytesPerNano() {
    return bytesPerNano;
  }

  /** 0 until there is an estimate. */
  long nanosFor(long someBytes) {
    return bytesPerNano == 0 ? 0 : (long) Math.min(someBytes / bytesPerNano, Integer.MAX_VALUE);
  }
}
