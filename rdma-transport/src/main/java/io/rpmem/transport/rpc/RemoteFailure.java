package io.rpmem.transport.rpc;

import java.io.IOException;

/** The server got the request and failed it. The connection is still good. */
public final class RemoteFailure extends IOException {
  private static final long serialVersionUID = 1L;

  RemoteFailure(String message) {
    super(message);
  }
}
