package io.rpmem.transport.rpc;

import java.time.Duration;
import java.util.Optional;

/**
 * What both ends of a connection need.
 *
 * @param secret if present, each end proves to the other that it has it
 * @param timeout the deadline of a handshake and of each call
 */
public record RpcConfig(Optional<byte[]> secret, Duration timeout) {
  /** The largest request or reply. */
  public static final int MAX_MESSAGE_BYTES = 16 << 20;
}
