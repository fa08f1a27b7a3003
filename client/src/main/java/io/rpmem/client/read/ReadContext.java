package io.rpmem.client.read;

import io.rpmem.client.cluster.AccessNames;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.store.protocol.Merging;
import io.rpmem.store.protocol.Request;
import io.rpmem.store.protocol.StoreAddress;
import io.rpmem.transport.RingGroup;
import io.rpmem.transport.rpc.RpcClient;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** What the fetches of one store share: their settings, links and totals. Thread-safe. */
public final class ReadContext {
  /** Writes count here too. */
  public final LongAdder failovers = new LongAdder();

  final LongAdder inPlaceBytes = new LongAdder();
  final LongAdder mappedBytes = new LongAdder();
  final LongAdder mergedBytes = new LongAdder();
  final AtomicInteger nextCard = new AtomicInteger();
  final LongAdder locates = new LongAdder();
  final RingGroup rings;
  final RetryPolicy retries;
  final AccessNames names;

  private final UUID bootId;

  /** By a peer's address or a server's link. */
  private final Map<Object, StoreLink> links = new ConcurrentHashMap<>();

  private volatile Merging merging = Merging.AHEAD;
  private volatile boolean closed;

  /** The rings stay their owner's. {@code bootId} is as for a {@link StoreLink}. */
  public ReadContext(RingGroup rings, UUID bootId, RetryPolicy retries, AccessNames names) {
    this.rings = rings;
    this.bootId = bootId;
    this.retries = retries;
    this.names = names;
  }

  /** For a {@link RangeStore}. It has no {@link #stats}. */
  public static ReadContext withoutFabric() {
    return new ReadContext(null, Request.Locate.NO_MAPPING, RetryPolicy.NONE, AccessNames.SPARK);
  }

  /** What servers are asked for. Call before the first fetch. */
  public void setMerging(Merging value) {
    merging = value;
  }

  public StoreStats stats(
      long poolBytes, long poolUsedBytes, long overflowUsedBytes, long overflowWrittenBytes) {
    return new StoreStats(
        poolBytes,
        poolUsedBytes,
        overflowUsedBytes,
        overflowWrittenBytes,
        inPlaceBytes.sum(),
        mappedBytes.sum(),
        rings.bytesRead(),
        rings.reads(),
        locates.sum(),
        rings.bytes(),
        failovers.sum(),
        mergedBytes.sum());
  }

  /** Fetches fail from now on, and blame no source for it. */
  public void close() {
    closed = true;
  }

  public boolean isClosed() {
    return closed;
  }

  /** Returns at once, and connects if need be. */
  StoreLink link(RpcClient peers, String address) throws IOException {
    StoreLink known = links.get(address);
    if (known != null && known.connection.isOpen()) {
      return known;
    }
    StoreAddress store = StoreAddress.parse(address);
    return add(address, store, peers.connection(store.host(), store.port()), Merging.GATHER);
  }

  StoreLink link(ServerLink server) {
    StoreLink known = links.get(server);
    return known != null ? known : add(server, server.address(), server.connection(), merging);
  }

  private StoreLink add(Object key, StoreAddress store, RpcConnection connection, Merging wanted) {
    StoreLink link = new StoreLink(store, connection, bootId, wanted);
    StoreLink chosen =
        links.merge(key, link, (old, fresh) -> old.connection.isOpen() ? old : fresh);
    if (chosen == link) {
      connection.onClose(
          () -> {
            links.remove(key, link);
            link.unmapAll();
          });
    }
    return chosen;
  }
}
