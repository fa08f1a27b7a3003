package io.rpmem.transport.rpc;

import io.netty.channel.EventLoopGroup;
import io.netty.util.NetUtil;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps one connection to each server that it is asked for, all on one thread. Thread-safe. */
public final class RpcClient implements AutoCloseable {
  private final RpcConfig config;
  private final EventLoopGroup loop = EventLoops.start("rpmem-rpc-client");
  private final Map<String, RpcConnection> connections = new ConcurrentHashMap<>();
  private boolean closed;

  public RpcClient(RpcConfig config) {
    this.config = config;
  }

  /** Returns at once: the open connection, or a new one whose calls wait until it is made. */
  public synchronized RpcConnection connection(String host, int port) {
    String name = NetUtil.toSocketAddressString(host, port);
    RpcConnection existing = connections.get(name);
    if (existing != null && existing.isOpen()) {
      return existing;
    }
    RpcConnection connection = new RpcConnection(name, config, loop.next());
    connections.put(name, connection);
    connection.onClose(() -> connections.remove(name, connection));
    if (closed) {
      connection.fail("the client was closed");
    } else {
      connection.connect(host, port);
    }
    return connection;
  }

  /** Fails the calls under way, and every later one. */
  @Override
  public void close() {
    List<RpcConnection> open;
    synchronized (this) {
      closed = true;
      open = List.copyOf(connections.values());
    }
    open.forEach(connection -> connection.fail("the client was closed"));
    EventLoops.stop(loop);
  }
}
