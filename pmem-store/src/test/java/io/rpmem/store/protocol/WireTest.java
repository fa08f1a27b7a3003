package io.rpmem.store.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rpmem.format.GroupId;
import io.rpmem.format.Kind;
import io.rpmem.store.protocol.Reply.Page;
import io.rpmem.store.protocol.Reply.SharedFile;
import io.rpmem.store.protocol.Request.Locate;
import io.rpmem.transport.Peer;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class WireTest {
  private static final Peer PEER = new Peer("tcp", "::1", 4000, -7);

  @Property(seed = "4", tries = 200)
  void messagesSurviveTheWire(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    for (Request request : List.of(locate(random), new Request.Release(seed))) {
      assertThat(Message.decode(request.encode(), Request.class))
          .usingRecursiveComparison()
          .isEqualTo(request);
    }
    for (Reply reply : List.of(page(random), new Reply.Unavailable(seed, "naïve"))) {
      assertThat(Message.decode(reply.encode(), Reply.class))
          .usingRecursiveComparison()
          .isEqualTo(reply);
    }
    StoreAddress address = new StoreAddress("[2001:db8::1]", random.nextInt(65_536), seed);
    assertThat(StoreAddress.parse(address.toString())).isEqualTo(address);
  }

  @Test
  void everyMessageHasASampleThatSurvivesTheWire() throws IOException {
    List<Message> samples = MessageFuzzer.samples();

    assertThat(samples).<Class<?>>map(Object::getClass).containsAll(MessageCodec.TYPES);
    for (Message sample : samples) {
      assertThat(Message.decode(sample.encode(), Message.class))
          .usingRecursiveComparison()
          .isEqualTo(sample);
    }
  }

  @Test
  void aMessageThatIsCutShortOrPaddedIsRefused() {
    for (Message sample : MessageFuzzer.samples()) {
      byte[] whole = sample.encode();
      for (int length = 0; length <= whole.length + 1; length++) {
        byte[] bytes = Arrays.copyOf(whole, length);
        if (length != whole.length) {
          assertThatThrownBy(() -> Message.decode(bytes, Message.class))
              .isInstanceOf(ProtocolException.class);
        }
      }
    }
  }

  @Property(seed = "5", tries = 300)
  void damageIsDecodedOrRefusedAndNothingElse(@ForAll long seed) {
    Random random = new Random(seed);
    for (Message sample : MessageFuzzer.samples()) {
      byte[] bytes = sample.encode();
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      assertThatCode(() -> MessageFuzzer.fuzzerTestOneInput(bytes)).doesNotThrowAnyException();
    }
  }

  @Test
  void aMessageOfAnotherTypeThanExpectedIsRefused() {
    assertThatThrownBy(() -> Message.decode(ServerReply.DONE.encode(), Reply.class))
        .hasMessageContaining("its type is wrong");
  }

  @Test
  void whatBreaksAMessagesRulesIsRefusedAndNamed() {
    List<SharedFile> files = List.of(new SharedFile(0, 100, 0, "/pool"));
    SendSource source = new SendSource(PEER, 0, 0, 1, 0, new UUID(0, 0));
    ObjectName unchecked = new ObjectName(Kind.PATCH.object(1), 1, new byte[16]);

    assertRefused(
        new Page(1, 1, PEER, new long[] {2}, new long[] {0, 99, 2}, files, 0, 0), "outside");
    assertRefused(new WriteRequest.Append(1, List.of()), "Append.ranges");
    assertRefused(
        new WriteRequest.Append(1, List.of(new SendRange(0, 0))),
        "SendRange.bytes must be from 1 to 1048576");
    assertRefused(new WriteRequest.Commit(1, 0, 0, new byte[0], new long[9]), "Commit.holders");
    assertRefused(new KeyRequest.FindTombstones("é".repeat(513)), "FindTombstones.from");
    assertRefused(new SortReply.Declined("x".repeat(1 << 20)), "Declined.reason");
    assertRefused(
        new ObjectRequest.Holds(Collections.nCopies(Message.MAX_IDS + 1, Kind.VALUE.object(1))),
        "Holds.ids");
    assertRefused(new ObjectRequest.Delete(Kind.VALUE.group(1).object(1)), "only one group");
    assertRefused(new WriteRequest.Begin(1, unchecked, true, source), "label");
  }

  private static void assertRefused(Message message, String fault) {
    assertThatThrownBy(() -> Message.decode(message.encode(), Message.class))
        .isInstanceOf(ProtocolException.class)
        .hasMessageContaining(fault);
  }

  private static Locate locate(Random random) {
    int start = random.nextInt(1 << 30);
    return new Locate(
        random.nextLong(),
        new UUID(random.nextLong(), random.nextLong()),
        GroupId.ofShuffle(random.nextInt()),
        start,
        start + random.nextInt(1000),
        random.nextLong(1L << 40),
        random.nextBoolean(),
        random.longs(random.nextInt(10)).toArray(),
        List.of(Merging.values()).get(random.nextInt(Merging.values().length)),
        random.nextLong(1L << 40),
        random.nextInt());
  }

  private static Page page(Random random) {
    long[] extents = new long[Page.EXTENT_LONGS * random.nextInt(5)];
    for (int at = 0; at < extents.length; at += Page.EXTENT_LONGS) {
      extents[at + 1] = random.nextLong(1L << 35);
      extents[at + 2] = 1L + random.nextInt(1 << 20);
    }
    SharedFile file = new SharedFile(random.nextInt(), 1L << 36, 4096, "/mnt/pmém 0/a.pool");
    return new Page(
        random.nextLong(),
        random.nextLong(),
        PEER,
        random.longs(random.nextInt(10), 0, 1L << 40).toArray(),
        extents,
        random.nextBoolean() ? List.of(file) : List.of(),
        random.nextInt(),
        random.nextInt());
  }
}
