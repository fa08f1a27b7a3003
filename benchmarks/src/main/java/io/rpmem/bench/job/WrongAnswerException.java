package io.rpmem.bench.job;

/** A job finished, and its result is wrong. */
public final class WrongAnswerException extends RuntimeException {
  private static final long serialVersionUID = 1;

  WrongAnswerException(String difference) {
    super("wrong answer: " + difference);
  }
}
