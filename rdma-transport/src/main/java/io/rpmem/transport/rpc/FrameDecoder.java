package io.rpmem.transport.rpc;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.io.IOException;
import java.util.List;

/** Cuts a connection's bytes into frames. A stranger may make it hold only a small one. */
final class FrameDecoder extends ByteToMessageDecoder {
  private static final int HANDSHAKE_LIMIT_BYTES = 1024;

  private int limitBytes = HANDSHAKE_LIMIT_BYTES;

  void trustPeer(int newLimitBytes) {
    limitBytes = newLimitBytes;
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
      throws IOException {
    if (in.readableBytes() < Frame.HEADER_BYTES) {
      return;
    }
    long bodyBytes = in.getUnsignedInt(in.readerIndex());
    if (bodyBytes > limitBytes) {
      in.skipBytes(in.readableBytes());
      throw new IOException(
          limitBytes == HANDSHAKE_LIMIT_BYTES
              ? Handshake.STRANGER
              : Frame.tooLarge(bodyBytes, limitBytes));
    }
    if (in.readableBytes() >= Frame.HEADER_BYTES + bodyBytes) {
      in.skipBytes(Integer.BYTES);
      Frame frame = new Frame(in.readByte(), in.readLong(), new byte[(int) bodyBytes]);
      in.readBytes(frame.body);
      out.add(frame);
    }
  }
}
