package io.rpmem.client.cluster;

import io.rpmem.format.GroupId;
import io.rpmem.format.ObjectId;
import io.rpmem.store.protocol.ObjectRequest;
import io.rpmem.store.protocol.ServerRequest;
import io.rpmem.store.protocol.ServerStatus;
import io.rpmem.store.protocol.StoreAddress;
import io.rpmem.transport.rpc.RpcConnection;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The driver's hold on an application's data. Its open connections keep the data alive, also while
 * the driver is paused, and it tells every server what has been freed. Thread-safe.
 */
public final class LeaseHolder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LeaseHolder.class);

  private final Dialer dialer;
  private final ServerConnections servers;
  private final PendingFrees frees;

  /**
   * Waits for no server.
   *
   * @param list may be ""
   * @param isInUse whether a group that was deleted may have objects again. It must be true before
   *     the first of them is begun, and must not block.
   */
  public LeaseHolder(
      Application application, String list, Access access, Predicate<GroupId> isInUse)
      throws IOException {
    var attach = Optional.of(application.attach(access));
    dialer = new Dialer(access);
    frees = new PendingFrees(isInUse);
    servers = new ServerConnections(dialer, list, any -> true, attach, frees::onLive);
    frees.start(servers::live, dialer.timer);
    servers.start();
  }

  /** Holds the data on a server that need not be listed. */
  public void watch(String address) throws IOException {
    StoreAddress.parseAll(address).forEach(servers::keep);
  }

  /** Waits only for the first attempt at each server. */
  public boolean hasLiveServer() throws InterruptedIOException {
    servers.settle();
    return !servers.live().isEmpty();
  }

  public void awaitServer() throws IOException {
    if (servers.await(servers::live).isEmpty()) {
      throw new IOException(
          "No RPMem Shuffle server is alive. Start `rpmem server`, or correct %s. %s"
              .formatted(servers.names().servers(), servers.whyAway()));
    }
  }

  /** The addresses of the stores that answer now, joined by commas. */
  public String liveServers() {
    return StoreAddress.join(ServerLink.addresses(servers.live()));
  }

  /** Asks each live server for its status, and waits for none. */
  public Map<StoreAddress, CompletableFuture<ServerStatus>> statuses() {
    Map<StoreAddress, CompletableFuture<ServerStatus>> answers = new HashMap<>();
    for (ServerLink link : servers.live()) {
      answers.put(link.address(), link.call(new ServerRequest.Status(), ServerStatus.class));
    }
    return answers;
  }

  /** Whether any store of an object's address answers now. */
  public boolean isLive(String address) throws IOException {
    return StoreAddress.parseAll(address).stream().anyMatch(store -> servers.find(store) != null);
  }

  /** A server that is away now keeps the object until its group is deleted. */
  public void delete(ObjectId id) {
    servers.live().forEach(link -> link.tell(new ObjectRequest.Delete(id)));
  }

  /** Also reaches the servers that are away now, when they return. */
  public void deleteGroup(GroupId group) {
    frees.add(group);
  }

  /** Like {@link ObjectRequest.DeleteCached}. It throws at the end if a server is away. */
  public void deleteCached(String path) throws IOException {
    servers.settle();
    for (ServerLink link : servers.live()) {
      link.ask(new ObjectRequest.DeleteCached(path));
    }
    if (!servers.allLive()) {
      throw new IOException(
          "Some servers are away, and keep what they have cached. Try again when they are back. "
              + servers.whyAway());
    }
  }

  /** Leaves the data to its lease. */
  public void disconnect() {
    servers.close();
    dialer.close();
  }

  /** Ends the application. A server that is away now frees its data when the lease is over. */
  @Override
  public void close() {
    try {
      RpcConnection.await(
          CompletableFuture.allOf(
              servers.live().stream()
                  .map(link -> link.call(new ServerRequest.End()))
                  .toArray(CompletableFuture<?>[]::new)));
    } catch (IOException e) {
      LOG.warn("A server keeps this application's data until its lease ends: {}", e.getMessage());
    } finally {
      disconnect();
    }
  }
}
