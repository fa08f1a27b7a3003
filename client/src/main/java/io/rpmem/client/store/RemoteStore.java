package io.rpmem.client.store;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.ServerConnections;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.client.members.HostPort;
import io.rpmem.client.read.Fetch;
import io.rpmem.client.read.ReadContext;
import io.rpmem.client.read.SortedFetch;
import io.rpmem.client.read.Source;
import io.rpmem.client.read.StoreStats;
import io.rpmem.client.write.ObjectWriter;
import io.rpmem.client.write.RendezvousHash;
import io.rpmem.client.write.Replicator;
import io.rpmem.client.write.SendBuffer;
import io.rpmem.format.GroupId;
import io.rpmem.format.ObjectId;
import io.rpmem.format.sort.SortOrder;
import io.rpmem.store.catalog.Storage;
import io.rpmem.store.lifetime.Teardown;
import io.rpmem.store.protocol.Merging;
import io.rpmem.store.protocol.Message;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.protocol.ObjectRequest;
import io.rpmem.store.protocol.Request.Locate;
import io.rpmem.store.protocol.ServerReply.Listed;
import io.rpmem.store.protocol.ServerReply.Load;
import io.rpmem.store.protocol.ServerReply.Verdict;
import io.rpmem.store.protocol.StoreAddress;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.OwnAddresses;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;

/**
 * One tenant's objects on servers: on this host's daemon, or in a replicated pool. Opening it waits
 * for no server, unless the client has to learn its own address from one. Thread-safe.
 */
public final class RemoteStore implements CachingStore, SortingStore {
  private static final byte[] NO_LABEL = {};

  private final UUID key;
  private final boolean pooled;
  private final int replicas;
  private final Duration serverTimeout;
  private final Runnable onPressure;
  private final Teardown teardown;
  private final ServerConnections servers;
  private final Fabric fabric;
  private final boolean mapsPools;
  private final SendBuffer buffer;
  private final ReadContext reads;
  private final Replicator replicator;

  /** Unless it is {@code pooled}, it takes only this host's entry of the list. */
  RemoteStore(
      StoreClient client,
      Application tenant,
      String serverList,
      boolean pooled,
      int replicas,
      Access access,
      Runnable onPressure,
      Teardown teardown)
      throws IOException {
    this.pooled = pooled;
    this.key = tenant.key();
    this.replicas = replicas;
    this.serverTimeout = access.serverTimeout();
    this.onPressure = onPressure;
    this.teardown = teardown;
    String host = client.config.transport().host();
    OwnHost ownHost = new OwnHost(host.isEmpty() ? "localhost" : host);
    String list = !pooled && serverList.isEmpty() ? ownHost.defaultServers() : serverList;
    servers =
        new ServerConnections(
                client.dialer(access),
                list,
                pooled ? any -> true : ownHost,
                Optional.of(tenant.attach(access)),
                link -> {})
            .start();
    teardown.addFirst(servers::close);
    boolean writesToOwnHost = !pooled;
    if (host.isEmpty()) {
      HostPort first = servers.awaitAny().dialled();
      host = OwnAddresses.towards(first.host(), first.port());
      if (client.config.sameHostMapping()) {
        servers.settle();
        writesToOwnHost |= servers.live().stream().map(ServerLink::dialled).anyMatch(ownHost);
      }
    }
    fabric = client.fabric(host);
    // A server with a secret shares no memory.
    UUID bootId = access.secretFile().isPresent() ? Locate.NO_MAPPING : client.bootId();
    mapsPools = !bootId.equals(Locate.NO_MAPPING);
    buffer = client.sendBuffer(access, mapsPools && writesToOwnHost);
    reads = client.newReadContext(bootId, access.names());
    teardown.addFirst(reads::close);
    String fix =
        pooled
            ? "Start `rpmem server`, or correct %s.".formatted(access.names().servers())
            : "Start `rpmem server` on %s, and list it in %s unless its port is %d."
                .formatted(host, access.names().servers(), HostPort.DEFAULT_PORT);
    replicator =
        new Replicator(servers, this::writable, fix, buffer, tenant.key(), reads.failovers);
  }

  /** Call before the first fetch. The default is {@link Merging#AHEAD}. */
  public void setMerging(Merging value) {
    reads.setMerging(value);
  }

  /** Waits for this host's daemon, and returns its address. */
  public String home() throws IOException {
    servers.settle();
    List<ServerLink> found = servers.await(this::writable);
    if (found.isEmpty()) {
      throw replicator.noServer("");
    }
    return found.get(0).address().toString();
  }

  /** Names stores that were alive, joined by commas, for when ZooKeeper cannot. */
  public void suggest(String addresses) throws IOException {
    if (!addresses.isEmpty()) {
      for (StoreAddress store : StoreAddress.parseAll(addresses)) {
        var unused = servers.find(store);
      }
    }
  }

  /** For callers that choose the servers of their objects themselves. */
  public ServerConnections servers() {
    return servers;
  }

  public SendBuffer sendBuffer() {
    return buffer;
  }

  /** Starts to read a query's one source from that server, and tries no other. */
  public Fetch fetch(ServerLink server, Fetch.Query query) {
    return Fetch.fromServer(query, reads, server);
  }

  @Override
  public Fetch fetch(Fetch.Query query) throws IOException {
    return Fetch.fromReplicas(query, reads, servers, pooled);
  }

  @Override
  public ObjectWriter create(ObjectId id, int partitions) throws IOException {
    return create(id, NO_LABEL, partitions);
  }

  @Override
  public ObjectWriter create(ObjectId id, byte[] label, int partitions) throws IOException {
    if (reads.isClosed()) {
      throw new IOException("The store has been closed");
    }
    int copies = id.kind().isTemporary() ? 1 : replicas;
    Replicator.Sink sink = replicator.new Sink(new ObjectName(id, copies, label));
    return new ObjectWriter(sink, id.salt(), partitions, this::onRun, sink::address);
  }

  @Override
  public PinnedObject pin(ObjectId id, String address) throws IOException {
    servers.settle();
    Set<ServerLink> links = new LinkedHashSet<>();
    for (StoreAddress replica : StoreAddress.parseAll(address)) {
      servers.reach(replica).ifPresent(links::add);
    }
    if (pooled && !id.kind().isEvictable()) {
      // A drain or a repair may have moved it.
      links.addAll(servers.live());
    }
    List<IOException> failures = new ArrayList<>();
    for (ServerLink link : links) {
      try {
        Optional<PinnedObject> pinned =
            PinnedObject.over(link.connection(), link.address().toString(), id);
        if (pinned.isPresent()) {
          return pinned.get();
        }
      } catch (InterruptedIOException e) {
        throw e;
      } catch (IOException e) {
        failures.add(e);
      }
    }
    var missing =
        new IOException(
            "No server that answers holds %s. %s".formatted(id, servers.whyAway()).strip());
    failures.forEach(missing::addSuppressed);
    throw missing;
  }

  @Override
  public SortedFetch sort(Fetch.Query query, SortOrder order, boolean lz4) throws IOException {
    servers.settle();
    return new SortedFetch(query, order, lz4, servers, serverTimeout, reads);
  }

  @Override
  public Group cached(GroupId group) throws IOException {
    servers.settle();
    List<ServerLink> links = writable().stream().filter(link -> !link.load().draining()).toList();
    List<StoreAddress> stores = ServerLink.addresses(links);
    List<StoreAddress> first =
        new RendezvousHash(key, group.object(0))
            .place(1, List.of(), stores, (store, mayOverflow) -> Verdict.PULLS);
    if (first.isEmpty()) {
      throw new IOException(
          "No server takes writes. Start `rpmem server`, or correct %s. %s"
              .formatted(servers.names().servers(), servers.whyAway()));
    }
    return new ServerGroup(this, links.get(stores.indexOf(first.get(0))), group);
  }

  /** Fails while so many servers are away that they may have every copy of an object. */
  @Override
  public List<Source> list(GroupId group) throws IOException {
    servers.settle();
    List<ServerLink> links =
        servers.await(() -> pooled && servers.awayMembers() >= replicas ? List.of() : writable());
    if (links.isEmpty()) {
      throw new IOException("Too few servers answer to list a group. " + servers.whyAway());
    }
    Map<Long, List<StoreAddress>> holders = new TreeMap<>();
    for (ServerLink link : links) {
      long from = Long.MIN_VALUE;
      long[] page;
      do {
        page = link.ask(new ObjectRequest.ListGroup(group, from), Listed.class).numbers();
        for (long number : page) {
          holders.computeIfAbsent(number, any -> new ArrayList<>()).add(link.address());
          from = number + 1;
        }
      } while (page.length == Message.MAX_IDS && from != Long.MIN_VALUE);
    }
    List<Source> sources = new ArrayList<>();
    holders.keySet().stream()
        .collect(groupingBy(number -> StoreAddress.join(holders.get(number))))
        .forEach(
            (address, numbers) ->
                sources.add(new Source(address, numbers.stream().mapToLong(n -> n).toArray())));
    return sources;
  }

  @Override
  public void delete(ObjectId id) {
    writable().forEach(link -> link.tell(new ObjectRequest.Delete(id)));
  }

  @Override
  public void delete(ObjectId id, String address) {
    Set<String> holders = Set.of(address.split(",", -1));
    servers.live().stream()
        .filter(link -> holders.contains(link.address().toString()))
        .forEach(link -> link.tell(new ObjectRequest.Delete(id)));
  }

  @Override
  public void deleteGroup(GroupId group) {
    var request = new ObjectRequest.DeleteGroups(List.of(new ObjectRequest.Deletion(group, 0)));
    writable().forEach(link -> link.tell(request));
  }

  /** The pool's sizes are those of the servers that this store writes to, for all tenants. */
  @Override
  public StoreStats stats() {
    List<Load> loads = writable().stream().map(ServerLink::load).toList();
    return reads.stats(
        loads.stream().mapToLong(Load::poolBytes).sum(),
        loads.stream().mapToLong(Load::poolUsedBytes).sum(),
        loads.stream().mapToLong(Load::overflowUsedBytes).sum(),
        loads.stream().mapToLong(Load::overflowWrittenBytes).sum());
  }

  /** Waits for the first attempt at each server. */
  @Override
  public String describe() {
    try {
      servers.settle();
    } catch (InterruptedIOException stillFlagged) {
      // What is known so far will do.
    }
    return "medium=%s, provider=%s, path=%sfi_read, write=%s, card=%s, store=%s, replicas=%d, servers=%s"
        .formatted(
            medium(),
            provider(),
            mapsPools ? "mapped+" : "",
            buffer.isShared() ? "shared-memory" : "fi_read",
            card(),
            pooled ? "pool" : "node",
            replicas,
            writable().stream().map(link -> link.address().toString()).collect(joining(";")));
  }

  @Override
  public String medium() {
    String media =
        writable().stream().map(ServerLink::medium).distinct().sorted().collect(joining("+"));
    return media.isEmpty() ? "unknown" : media;
  }

  @Override
  public String provider() {
    return fabric.provider();
  }

  public String card() {
    return fabric.cardNames();
  }

  /** What was committed stays on the servers. */
  @Override
  public void close() {
    teardown.close();
  }

  private List<ServerLink> writable() {
    return pooled ? servers.live() : servers.liveMembers().stream().limit(1).toList();
  }

  private void onRun() {
    if (writable().stream()
        .map(ServerLink::load)
        .anyMatch(
            load ->
                Storage.isUnderPressure(
                    load.poolBytes(), load.poolUsedBytes(), load.overflowUsedBytes()))) {
      onPressure.run();
    }
  }
}
