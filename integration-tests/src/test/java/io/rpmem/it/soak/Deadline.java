package io.rpmem.it.soak;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;

/** A moment on the clock of {@link System#nanoTime}. */
record Deadline(long nanos) {
  static Deadline after(Duration time) {
    return new Deadline(System.nanoTime() + time.toNanos());
  }

  /** Sleeps for that time, but not past the deadline. Returns whether any time is left. */
  boolean sleep(Duration time) throws InterruptedException {
    NANOSECONDS.sleep(Math.min(time.toNanos(), nanos - System.nanoTime()));
    return nanos - System.nanoTime() > 0;
  }
}
