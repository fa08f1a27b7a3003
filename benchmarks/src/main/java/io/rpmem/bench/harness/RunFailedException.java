package io.rpmem.bench.harness;

/** A failure whose message is all that the user needs. */
public final class RunFailedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public RunFailedException(String message) {
    super(message);
  }
}
