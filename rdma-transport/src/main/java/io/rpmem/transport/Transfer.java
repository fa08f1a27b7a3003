package io.rpmem.transport;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.CountDownLatch;

/** A read or a write that has been started. It always ends, by the client's deadline at worst. */
public final class Transfer {
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile IOException failure;

  Transfer() {}

  void end(IOException cause) {
    failure = cause;
    ended.countDown();
  }

  /** After an interrupt the transfer goes on, and still owns its part of the buffer. */
  public void await() throws IOException {
    try {
      ended.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for a transfer");
    }
    if (failure != null) {
      throw new IOException(failure.getMessage(), failure);
    }
  }
}
