package io.rpmem.transport;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;

/** A range of IP addresses. */
record Subnet(BigInteger network, int addressBits, int prefixBits) {
  static Subnet of(Card card) {
    byte[] address = card.address().getAddress();
    int hostBits = 8 * address.length - card.prefixBits();
    BigInteger network = new BigInteger(1, address).shiftRight(hostBits).shiftLeft(hostBits);
    return new Subnet(network, 8 * address.length, card.prefixBits());
  }

  /** Returns null for a name. A bare address is a subnet of one. */
  static Subnet parse(String text, String setting) throws IOException {
    String[] parts = text.split("/", 2);
    byte[] address = NetUtil.createByteArrayFromIpAddressString(parts[0]);
    if (address == null && parts.length == 1) {
      return null;
    }
    if (address != null) {
      int bits = 8 * address.length;
      String prefix = parts.length == 1 ? Integer.toString(bits) : parts[1];
      if (prefix.matches("[0-9]{1,3}") && Integer.parseInt(prefix) <= bits) {
        return new Subnet(new BigInteger(1, address), bits, Integer.parseInt(prefix));
      }
    }
    throw new IOException(
        "%s: '%s' is not a subnet. Write it like 10.1.0.0/16 or fd00::/64."
            .formatted(setting, text));
  }

  boolean has(InetAddress address) {
    byte[] bytes = address.getAddress();
    return 8 * bytes.length == addressBits
        && new BigInteger(1, bytes).xor(network).bitLength() <= addressBits - prefixBits;
  }
}
