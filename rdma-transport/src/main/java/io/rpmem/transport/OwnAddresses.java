package io.rpmem.transport;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.Optional;

/** Asks the kernel about the addresses of this host. */
public final class OwnAddresses {
  private OwnAddresses() {}

  /** The address of that name, if it is one of ours. Other hosts may know names that we do not. */
  public static Optional<InetAddress> named(String host) {
    try {
      InetAddress address = InetAddress.getByName(host);
      boolean ours =
          address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
      return ours ? Optional.of(address) : Optional.empty();
    } catch (IOException knownOnlyToOthers) {
      return Optional.empty();
    }
  }

  /** Our address on the route to a peer. No packet is sent. */
  public static String towards(String host, int port) throws IOException {
    try (DatagramSocket socket = new DatagramSocket()) {
      socket.connect(new InetSocketAddress(host, port));
      return socket.getLocalAddress().getHostAddress();
    } catch (IOException e) {
      throw new IOException(
          "Cannot reach %s (%s). Check the address.".formatted(host, e.getMessage()), e);
    }
  }
}
