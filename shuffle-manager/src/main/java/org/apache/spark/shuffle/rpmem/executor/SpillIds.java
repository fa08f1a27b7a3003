package org.apache.spark.shuffle.rpmem.executor;

/**
 * A spill is stored as a map. Each task attempt has a shuffle id of its own for them, so that the
 * driver can free what a dead executor has left on servers.
 */
public final class SpillIds {
  /** Spark's ids are not negative, and servers keep the first few negative ones for themselves. */
  private static final int FIRST = -17;

  private SpillIds() {}

  public static int shuffleOf(long taskAttemptId) {
    return FIRST - (int) (taskAttemptId % (Integer.MAX_VALUE + FIRST));
  }

  static boolean isSpill(int shuffleId) {
    return shuffleId <= FIRST;
  }
}
