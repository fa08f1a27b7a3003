package io.rpmem.transport.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;

/**
 * One message on the wire, big-endian.
 *
 * <pre>
 * 0            4      5           13
 * | body bytes | type | request id | body ...
 * </pre>
 */
final class Frame {
  static final int HEADER_BYTES = 13;

  // The first three are the steps of the Handshake.
  static final byte CHALLENGE = 1;
  static final byte PROOF = 2;
  static final byte WELCOME = 3;
  static final byte REQUEST = 4;
  static final byte ONE_WAY = 5;
  static final byte REPLY = 6;

  /** Has a message as its body. During the handshake it refuses the connection. */
  static final byte FAILURE = 7;

  private static final int MAX_FAILURE_CHARS = 8192;

  final byte type;
  final long id;
  final byte[] body;

  Frame(byte type, long id, byte[] body) {
    this.type = type;
    this.id = id;
    this.body = body;
  }

  static Frame failure(long id, String message) {
    String start = message.substring(0, Math.min(message.length(), MAX_FAILURE_CHARS));
    return new Frame(FAILURE, id, start.getBytes(UTF_8));
  }

  static String tooLarge(long bytes, int limit) {
    return "A message of %d bytes is over the limit of %d".formatted(bytes, limit);
  }

  String text() {
    return new String(body, UTF_8);
  }

  ByteBuf encode() {
    byte[] header =
        ByteBuffer.allocate(HEADER_BYTES).putInt(body.length).put(type).putLong(id).array();
    return Unpooled.wrappedBuffer(header, body);
  }
}
