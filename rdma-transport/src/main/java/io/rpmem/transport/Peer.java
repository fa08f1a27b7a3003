package io.rpmem.transport;

import io.netty.util.NetUtil;
import java.net.InetAddress;

/**
 * How to reach a {@link RegionServer}.
 *
 * @param host a numeric IP address
 * @param token the secret that opens a connection; each server has its own
 */
public record Peer(String provider, String host, int port, long token) {
  public Peer {
    if (NetUtil.createByteArrayFromIpAddressString(host) == null || port < 1 || port > 65535) {
      throw new IllegalArgumentException(
          "A peer needs an IP address and a port, not %s and %d".formatted(host, port));
    }
  }

  InetAddress address() {
    return NetUtil.createInetAddressFromIpAddressString(host);
  }

  boolean isIpv6() {
    return host.indexOf(':') >= 0;
  }

  /** Leaves out the token, because this goes into logs. */
  @Override
  public String toString() {
    return NetUtil.toSocketAddressString(host, port);
  }
}
