package io.rpmem.transport;

import io.netty.util.NetUtil;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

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

  public static Peer readFrom(DataInput in) throws IOException {
    try {
      return new Peer(in.readUTF(), in.readUTF(), in.readUnsignedShort(), in.readLong());
    } catch (IllegalArgumentException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  public static Peer fromBytes(byte[] bytes) throws IOException {
    return readFrom(new DataInputStream(new ByteArrayInputStream(bytes)));
  }

  public void writeTo(DataOutput out) throws IOException {
    out.writeUTF(provider);
    out.writeUTF(host);
    out.writeShort(port);
    out.writeLong(token);
  }

  public byte[] toBytes() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      writeTo(new DataOutputStream(bytes));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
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
