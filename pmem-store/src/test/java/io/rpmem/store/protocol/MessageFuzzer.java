package io.rpmem.store.protocol;

import com.sun.management.ThreadMXBean;
import io.rpmem.format.GroupId;
import io.rpmem.format.Kind;
import io.rpmem.format.ObjectId;
import io.rpmem.format.index.RunTable;
import io.rpmem.format.sort.SortOrder;
import io.rpmem.store.codec.FieldEncoder;
import io.rpmem.transport.Peer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;

/** Jazzer's target for the store's messages; {@code scripts/fuzz} runs it. */
public final class MessageFuzzer {
  private static final int BYTES_PER_INPUT_BYTE = 64;
  private static final int FIXED_BYTES = 64 << 10;

  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final Set<String> reached = new TreeSet<>();

  private MessageFuzzer() {}

  public static void fuzzerInitialize(String[] corpus) throws IOException {
    List<Message> samples = samples();
    for (int i = 0; i < samples.size(); i++) {
      Files.write(Path.of(corpus[0], "seed-" + i), samples.get(i).encode());
    }
  }

  /** An input is refused with a ProtocolException, or is the one spelling of a message. */
  public static void fuzzerTestOneInput(byte[] input) {
    long limit = FIXED_BYTES + (long) BYTES_PER_INPUT_BYTE * input.length;
    if (allocatedBytes(input) > limit) {
      // A first call also loads classes, so only a second one counts.
      check(allocatedBytes(input) <= limit, "it allocates too much");
    }
    Message message = decode(input);
    if (message == null) {
      return;
    }
    String type = message.getClass().getSimpleName();
    byte[] encoded = message.encode();
    // A set of bits drops the zeros at its end.
    check(message instanceof ServerReply.Held || Arrays.equals(encoded, input), type + " changed");
    Message again = decode(encoded);
    check(again != null && Arrays.equals(again.encode(), encoded), type + " does not settle");
    if (message instanceof WriteRequest.Commit commit) {
      roundTripRuns(commit);
    }
    reached.add(type);
  }

  public static void fuzzerTearDown() {
    System.err.println("Messages decoded: " + reached);
  }

  /** At least one of each message, which {@link WireTest} checks. */
  static List<Message> samples() {
    Peer peer = new Peer("tcp", "::1", 1, 2);
    UUID uuid = new UUID(3, 4);
    long[] pair = {5, 6};
    GroupId group = GroupId.ofShuffle(7);
    ObjectId id = Kind.SPILL.group(8).object(9);
    SortOrder order = new SortOrder(SortOrder.Keys.LONG, true);
    byte[] runs =
        new FieldEncoder().putLong(0).putLong(8).putInt(1).putInt(1).putInt(0).putInt(1).toBytes();
    List<Reply.SharedFile> files = List.of(new Reply.SharedFile(0, 64, 8, "/pmém 0"));
    SendSource source = new SendSource(peer, 1, 2, 3, 4, uuid);
    ValueName value = new ValueName("key", 1, 2, false, 3, 4);
    MemberList members = new MemberList(1, 2, 3, List.of(new MemberList.Member(4, "a:1", false)));
    var traffic = new ServerStatus.Traffic(1, 2, 3, 4);
    var uses =
        List.of(
            new ServerStatus.Use(
                "app", 1, 2, 3, Limits.NONE, traffic, List.of(new CacheUse("t", 1, 2, 3, 4))));
    return List.of(
        new Request.Locate(1, uuid, group, 0, 1, 0, true, pair, Merging.AHEAD, Long.MAX_VALUE, 0),
        new Request.Release(1),
        new Request.Pin(group.object(1)),
        new Request.Unpin(1),
        new ServerReply.Pinned(1),
        new Reply.Page(1, 2, peer, pair, new long[] {0, 8, 8}, files, 1, 2),
        new Reply.Unavailable(1, "gone"),
        new ServerRequest.Hello(),
        new ServerRequest.Ping(),
        new ServerRequest.Status(),
        new ServerRequest.Drain(true),
        new ServerRequest.Attach(uuid, "app", "a:1", 1, 1, true),
        new ServerRequest.End(),
        new ObjectRequest.DeleteCached("file:/t"),
        ServerReply.DONE,
        new ServerReply.Welcome(2, "a", 3, "tmpfs"),
        new ServerReply.Load(true, 1, 2, 3, 4),
        ServerReply.Verdict.FULL,
        new ServerReply.Held(BitSet.valueOf(pair)),
        new ServerReply.Listed(pair),
        new ServerStatus(
            1, "file", "tcp", true, 2, 3, 4, 5, 6, 7, 8, uses, traffic, List.of("why")),
        new WriteRequest.Begin(1, new ObjectName(id, 2, new byte[1]), true, source),
        new WriteRequest.Begin(1, value.toObjectName(2), true, source),
        new WriteRequest.Begin(1, AllocationNames.patch(1, 2, 3, 4), true, source),
        new WriteRequest.Append(1, List.of(new SendRange(2, 3), new SendRange(9, 1))),
        new WriteRequest.Commit(1, 64, 0, runs, pair),
        new WriteRequest.Abort(1),
        new ObjectRequest.Delete(id),
        new ObjectRequest.DeleteGroups(List.of(new ObjectRequest.Deletion(group, 1))),
        new ObjectRequest.ListGroup(group, 1),
        new ObjectRequest.Holds(List.of(id, value.id())),
        new ObjectRequest.Copy(id, "a", 3, false),
        new ObjectRequest.Check(id),
        new KeyRequest.FindKeys("key", 1),
        new KeyRequest.FindTombstones("key"),
        new KeyRequest.Enrol(members),
        new KeyRequest.Purge(1),
        new KeysFound(members, List.of(value)),
        new AllocationRequest.Allocate(1, 2, true),
        new AllocationRequest.FreeAllocation(1),
        new AllocationRequest.FindAllocations(1),
        new AllocationRequest.GetChecksums(1, 2, 3, 4),
        new AllocationRequest.EndHold(1),
        new AllocationsFound(pair),
        new PageChecksums(1, new byte[4]),
        new SortRequest.Sort(1, group, 0, 1, order, true, 3, pair),
        new SortRequest.Drop(1),
        new SortReply.Sorted(order, 1),
        new SortReply.Declined("busy"));
  }

  private static void roundTripRuns(WriteRequest.Commit commit) {
    try {
      byte[] again = RunTable.fromBytes(commit.runs(), commit.bytes()).toBytes();
      check(Arrays.equals(again, commit.runs()), "a run table changed");
    } catch (IOException refusal) {
      // The only way in which it may fail.
    }
  }

  private static long allocatedBytes(byte[] input) {
    long before = THREADS.getCurrentThreadAllocatedBytes();
    decode(input);
    return THREADS.getCurrentThreadAllocatedBytes() - before;
  }

  /** Null if the input is refused. */
  private static Message decode(byte[] input) {
    try {
      return Message.decode(input, Message.class);
    } catch (ProtocolException refusal) {
      return null;
    }
  }

  private static void check(boolean holds, String fault) {
    if (!holds) {
      throw new AssertionError(fault);
    }
  }
}
