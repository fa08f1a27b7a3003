package io.rpmem.it.driver;

import java.time.Duration;

/** Waits for a state that another thread or process brings about. */
public final class Await {
  static final Duration DEADLINE = Duration.ofMinutes(2);

  /** Throws {@link AssertionError} for as long as the state has not been reached. */
  public interface Assertion {
    void check() throws Exception;
  }

  private Await() {}

  public static void passing(Assertion assertion) throws Exception {
    long start = System.nanoTime();
    for (long pauseMillis = 2; ; pauseMillis = Math.min(2 * pauseMillis, 200)) {
      try {
        assertion.check();
        return;
      } catch (AssertionError notYet) {
        if (System.nanoTime() - start > DEADLINE.toNanos()) {
          throw notYet;
        }
      }
      Thread.sleep(pauseMillis);
    }
  }
}
