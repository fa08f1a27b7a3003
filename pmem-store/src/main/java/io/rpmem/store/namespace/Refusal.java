package io.rpmem.store.namespace;

import java.io.IOException;

/** A failure that no wait will mend. */
final class Refusal extends IOException {
  private static final long serialVersionUID = 1L;

  Refusal(String message) {
    super(message);
  }
}
