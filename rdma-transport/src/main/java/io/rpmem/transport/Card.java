package io.rpmem.transport;

import io.rpmem.jni.Libfabric;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.nio.file.Path;

/**
 * One address of one network card, as one provider offers it.
 *
 * @param name the provider's name for the device, such as mlx5_0
 * @param interfaceName the kernel's name for the interface that has the address, such as eth0
 * @param numaNode the node that the card is attached to, or -1 if that is unknown
 */
public record Card(
    String provider,
    String name,
    String interfaceName,
    InetAddress address,
    int prefixBits,
    int numaNode) {

  static Card of(Libfabric.Offer offer) throws IOException {
    InetAddress address = InetAddress.getByName(offer.ip());
    NetworkInterface link = NetworkInterface.getByInetAddress(address);
    String interfaceName = offer.device();
    int prefixBits = 8 * address.getAddress().length;
    if (link != null) {
      interfaceName = link.getName();
      for (InterfaceAddress assigned : link.getInterfaceAddresses()) {
        if (assigned.getAddress().equals(address)) {
          prefixBits = assigned.getNetworkPrefixLength();
        }
      }
    }
    // A VLAN or bond interface has no device of its own, but the RDMA card beneath it does.
    int node = Numa.nodeOf(Path.of("/sys/class/infiniband", offer.device(), "device"));
    if (node < 0) {
      node = Numa.nodeOf(Path.of("/sys/class/net", interfaceName, "device"));
    }
    return new Card(offer.provider(), offer.device(), interfaceName, address, prefixBits, node);
  }

  boolean isIpv6() {
    return address instanceof Inet6Address;
  }

  @Override
  public String toString() {
    String names = name.equals(interfaceName) ? name : name + " on " + interfaceName;
    return "%s (%s/%d)".formatted(names, address.getHostAddress(), prefixBits);
  }
}
