package io.rpmem.transport;

import java.io.IOException;

/** The memlock limit is too low. The message gives the limit, the need and the fix. */
public final class MemlockException extends IOException {
  private static final long serialVersionUID = 1L;

  MemlockException(String message, Throwable cause) {
    super(message, cause);
  }
}
