package io.rpmem.transport.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class FrameDecoderTest {
  private static EmbeddedChannel trustedChannel() {
    FrameDecoder decoder = new FrameDecoder();
    decoder.trustPeer(RpcConfig.MAX_MESSAGE_BYTES);
    return new EmbeddedChannel(decoder);
  }

  @Property(tries = 100, seed = "1")
  void framesSurviveAnyCutOfTheStream(
      @ForAll @Size(max = 8) List<byte[]> bodies,
      @ForAll long id,
      @ForAll @IntRange(min = 1, max = 64) int pieceBytes) {
    ByteBuf wire = Unpooled.buffer();
    bodies.forEach(body -> wire.writeBytes(new Frame(Frame.REPLY, id, body).encode()));
    EmbeddedChannel channel = trustedChannel();
    while (wire.isReadable()) {
      channel.writeInbound(wire.readRetainedSlice(Math.min(pieceBytes, wire.readableBytes())));
    }
    for (byte[] body : bodies) {
      Frame frame = channel.readInbound();
      assertThat(frame).usingRecursiveComparison().isEqualTo(new Frame(Frame.REPLY, id, body));
    }
    assertThat(channel.finish()).isFalse();
  }

  @Property(tries = 50, seed = "1")
  void aLengthOverTheLimitIsRefusedFromItsHeader(@ForAll @IntRange(min = 1) int excess) {
    ByteBuf header = Unpooled.buffer().writeInt(RpcConfig.MAX_MESSAGE_BYTES + excess).writeZero(9);
    assertThatThrownBy(() -> trustedChannel().writeInbound(header))
        .hasMessageContaining("over the limit");
  }
}
