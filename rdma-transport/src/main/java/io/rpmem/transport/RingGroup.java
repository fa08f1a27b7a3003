package io.rpmem.transport;

import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A process's read rings. Each has a thread, a lock and connections of its own, so that none of
 * those is in the way of every byte. Each card has rings of its own. Thread-safe.
 */
public final class RingGroup implements AutoCloseable {
  /** A small buffer is not split into rings of less than this. */
  private static final long LEAST_SPLIT_BYTES = 4 << 20;

  private final List<RegionClient> clients = new ArrayList<>();
  private final List<ReadRing> rings = new ArrayList<>();

  /** The rings of the cards in each subnet. */
  private final Map<Subnet, List<ReadRing>> bySubnet = new HashMap<>();

  private RingGroup() {}

  /** Opens rings of at most {@code bytes} in all, or of a default size for 0. */
  public static RingGroup open(Fabric fabric, long bytes) throws IOException {
    long total = bytes == 0 ? Math.max(ReadRing.MIN_BYTES, fabric.bufferBytes()) : bytes;
    int cards = fabric.cardCount();
    long perCard =
        Math.max(1, Math.min(fabric.threadsPerCard(), total / cards / LEAST_SPLIT_BYTES));
    int count = (int) perCard * cards;
    RingGroup group = new RingGroup();
    try {
      for (int i = 0; i < count; i++) {
        Fabric card = fabric.byCard().get(i % cards);
        group.clients.add(RegionClient.open(card, fabric.openPeers() / count));
        ReadRing ring =
            ReadRing.open(group.clients.get(i), Math.max(ReadRing.MIN_BYTES, total / count));
        group.rings.add(ring);
        group
            .bySubnet
            .computeIfAbsent(Subnet.of(card.card()), subnet -> new ArrayList<>())
            .add(ring);
      }
      return group;
    } catch (IOException e) {
      group.close();
      throw e;
    }
  }

  public ReadStream openStream(Peer peer) {
    return ringFor(peer).openStream();
  }

  /**
   * Reads straight into memory that is not registered, which only a provider that pins none can.
   * The read always ends, by the deadline at worst, and owns that memory until then.
   */
  public CompletableFuture<Void> readInto(Peer peer, Extents extents, long address) {
    return ringFor(peer).readInto(peer, extents, address);
  }

  /**
   * A peer is read through the same ring while that keeps up, so that many peers take one
   * connection each, and a few take all threads.
   */
  private ReadRing ringFor(Peer peer) {
    List<ReadRing> near = ringsNear(peer);
    int first = Math.floorMod(peer.hashCode(), near.size());
    for (int i = 0; i < near.size(); i++) {
      ReadRing ring = near.get((first + i) % near.size());
      if (!ring.isBusyWith(peer)) {
        return ring;
      }
    }
    return near.get(ThreadLocalRandom.current().nextInt(near.size()));
  }

  /** Those of the cards in the peer's subnet, or all if it lies behind a router. */
  private List<ReadRing> ringsNear(Peer peer) {
    if (bySubnet.size() > 1) {
      InetAddress address = peer.address();
      for (var subnet : bySubnet.entrySet()) {
        if (subnet.getKey().has(address)) {
          return subnet.getValue();
        }
      }
    }
    return rings;
  }

  public long bytes() {
    return rings.stream().mapToLong(ReadRing::bytes).sum();
  }

  /** The bytes that one-sided reads have brought. */
  public long bytesRead() {
    return clients.stream().mapToLong(RegionClient::bytesRead).sum();
  }

  /** The remote ranges that those bytes came from. */
  public long reads() {
    return clients.stream().mapToLong(RegionClient::reads).sum();
  }

  /** Fails every stream. */
  @Override
  public void close() {
    clients.forEach(RegionClient::close);
  }
}
