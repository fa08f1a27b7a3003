package io.rpmem.client.write;

import io.rpmem.client.cluster.ServerConnections;
import io.rpmem.client.cluster.ServerLink;
import io.rpmem.format.index.ObjectSink;
import io.rpmem.format.index.RunTable;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.protocol.ServerReply.Verdict;
import io.rpmem.store.protocol.StoreAddress;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts one tenant's objects on their servers. Thread-safe, and each sink has one thread. */
public final class Replicator {
  private static final Logger LOG = LoggerFactory.getLogger(Replicator.class);

  private record Choice(ServerLink server, boolean mayOverflow) {}

  private final ServerConnections servers;
  private final Supplier<List<ServerLink>> candidates;
  private final String fix;
  private final SendBuffer buffer;
  private final UUID applicationKey;
  private final LongAdder failovers;
  private final Set<String> said = ConcurrentHashMap.newKeySet();

  /** {@code fix} says what to do when there is no candidate. */
  public Replicator(
      ServerConnections servers,
      Supplier<List<ServerLink>> candidates,
      String fix,
      SendBuffer buffer,
      UUID applicationKey,
      LongAdder failovers) {
    this.servers = servers;
    this.candidates = candidates;
    this.fix = fix;
    this.buffer = buffer;
    this.applicationKey = applicationKey;
    this.failovers = failovers;
  }

  public IOException noServer(String refusals) {
    // Servers that refuse say themselves what to do.
    String advice = refusals.isEmpty() ? fix : "";
    return new IOException(
        "No RPMem Shuffle server took the write within %s. %s %s %s"
            .formatted(servers.names().serverTimeout(), advice, servers.whyAway(), refusals)
            .replaceAll(" +", " ")
            .strip());
  }

  /** One object on its way. It picks its servers when its first bytes come. */
  public final class Sink implements ObjectSink {
    private final ObjectName name;
    private final Upload upload;
    private boolean begun;
    private String address;

    public Sink(ObjectName name) throws IOException {
      this.name = name;
      this.upload = new Upload(buffer, name);
    }

    /** Where the object is, once it has been committed. */
    public String address() {
      return address;
    }

    @Override
    public long position() {
      return upload.position();
    }

    @Override
    public void write(byte[] source, int offset, int length) throws IOException {
      begin();
      upload.write(source, offset, length);
    }

    @Override
    public void flush() {
      upload.flush();
    }

    @Override
    public void awaitArrival() throws IOException {
      if (begun) {
        upload.awaitArrival();
      }
    }

    @Override
    public void commit(RunTable runs) throws IOException {
      begin();
      List<StoreAddress> holders =
          new ArrayList<>(ServerLink.addresses(upload.commit(runs, List.of())));
      if (upload.failovers() > 0) {
        failovers.add(upload.failovers());
        replaceLostCopies(holders);
      }
      warnIfExposed(holders);
      address = StoreAddress.join(holders);
    }

    @Override
    public long failovers() {
      return upload.failovers();
    }

    @Override
    public void close() {
      upload.close();
    }

    /** Only what can be computed again may do with fewer copies than were asked for. */
    private int leastCopies() {
      return name.kind().isRecomputable() ? 1 : name.replicas();
    }

    private void begin() throws IOException {
      if (begun) {
        return;
      }
      servers.settle();
      long deadline = name.kind().isCached() ? System.nanoTime() : servers.deadline();
      List<StoreAddress> takers = new ArrayList<>();
      while (!begun) {
        List<ServerLink> links = candidates.get();
        var placement = new RendezvousHash(applicationKey, name.id(), ServerLink.backlogged(links));
        takers.addAll(place(placement, takers, ServerLink.addresses(links)));
        begun = takers.size() >= leastCopies();
        if (!begun && !servers.pause(deadline)) {
          throw takers.isEmpty() ? noServer(placement.refusals()) : tooFewCopies(takers, placement);
        }
      }
    }

    /** Has the servers that have the object copy it to others, which are added to them. */
    private void replaceLostCopies(List<StoreAddress> holders) throws IOException {
      long deadline = servers.deadline();
      while (true) {
        var placement = new RendezvousHash(applicationKey, name.id());
        holders.addAll(
            placement.place(
                name.replicas() - holders.size(),
                holders,
                ServerLink.addresses(candidates.get()),
                (store, mayOverflow) ->
                    holders.stream()
                        .map(servers::find)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElseThrow(() -> new IOException("no server that has it answers"))
                        .copy(name.id(), store.host(), store.port(), mayOverflow)));
        if (holders.size() >= leastCopies()) {
          return;
        } else if (!servers.pause(deadline)) {
          throw tooFewCopies(holders, placement);
        }
      }
    }

    private IOException tooFewCopies(List<StoreAddress> holders, RendezvousHash placement) {
      return new IOException(
          "Only %d of the %d servers that %s asks for took the write. Start more servers, or lower that setting. %s %s"
              .formatted(
                  holders.size(),
                  name.replicas(),
                  servers.names().replicas(),
                  servers.whyAway(),
                  placement.refusals())
              .replaceAll(" +", " ")
              .strip());
    }

    /** The first choices are asked at once, and others one by one if any of those refuses. */
    private List<StoreAddress> place(
        RendezvousHash placement, List<StoreAddress> takers, List<StoreAddress> stores)
        throws IOException {
      Map<Choice, Upload.Proposal> sent = new HashMap<>();
      try {
        placement.place(
            name.replicas() - takers.size(),
            takers,
            stores,
            (store, mayOverflow) -> {
              ServerLink link = servers.find(store);
              if (link == null || isKnownToRefuse(link, mayOverflow)) {
                return Verdict.FULL;
              }
              sent.put(new Choice(link, mayOverflow), upload.new Proposal(link, mayOverflow));
              return Verdict.PULLS;
            });
        return placement.place(
            name.replicas() - takers.size(),
            takers,
            stores,
            (store, mayOverflow) -> offer(store, mayOverflow, sent));
      } finally {
        sent.values().forEach(Upload.Proposal::withdraw);
      }
    }

    private Verdict offer(
        StoreAddress store, boolean mayOverflow, Map<Choice, Upload.Proposal> sent)
        throws IOException {
      ServerLink link = servers.find(store);
      if (link == null) {
        throw new IOException("the connection was lost");
      }
      Upload.Proposal proposal = sent.remove(new Choice(link, mayOverflow));
      if (proposal == null && isKnownToRefuse(link, mayOverflow)) {
        return Verdict.FULL;
      }
      Verdict verdict = proposal == null ? upload.begin(link, mayOverflow) : proposal.await();
      if (verdict == Verdict.FULL) {
        link.markFull();
      } else if (verdict == Verdict.PULLS && buffer.isShared() && said.add("pulls")) {
        LOG.info(
            "The server at {} has a secret, or runs as another user or elsewhere, so it"
                + " pulls writes over the fabric.",
            store);
      }
      return verdict;
    }

    /** Or each write to a full pool would ask every server. */
    private boolean isKnownToRefuse(ServerLink link, boolean mayOverflow) {
      return !mayOverflow && link.isFull() && !name.kind().isEvictable();
    }

    private void warnIfExposed(List<StoreAddress> holders) {
      if (holders.size() < name.replicas()) {
        if (said.add("few")) {
          LOG.warn(
              "Maps get {} of the {} copies that {} asks for. The rest are made when more servers"
                  + " are alive. {}",
              holders.size(),
              name.replicas(),
              servers.names().replicas(),
              servers.whyAway());
        }
      } else if (holders.stream().map(StoreAddress::host).distinct().count() < holders.size()
          && said.add("one host")) {
        LOG.warn(
            "Copies of {} share a host, so they do not survive its loss: {}. Start servers on more"
                + " hosts.",
            name.kind().isRecomputable() ? "a map" : "a file",
            holders);
      }
    }
  }
}
