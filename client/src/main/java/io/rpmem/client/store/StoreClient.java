package io.rpmem.client.store;

import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.AccessNames;
import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.Dialer;
import io.rpmem.client.read.ReadContext;
import io.rpmem.client.write.SendBuffer;
import io.rpmem.jni.NativeLibrary;
import io.rpmem.store.lifetime.RefCount;
import io.rpmem.store.lifetime.Teardown;
import io.rpmem.store.media.BootId;
import io.rpmem.store.protocol.ObjectName;
import io.rpmem.store.protocol.Request.Locate;
import io.rpmem.transport.Fabric;
import io.rpmem.transport.RingGroup;
import io.rpmem.transport.TransportConfig;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/**
 * A process's one client. It opens stores, which share its fabric, rings, send buffer and threads.
 * Each of those is set up when a store first needs it, and goes when this client and all its stores
 * have been closed. Thread-safe.
 */
public final class StoreClient implements AutoCloseable {
  private interface Opener<T> {
    T open(Teardown teardown) throws IOException;
  }

  /** A server can read all of a send buffer, so servers with another secret get another buffer. */
  private record BufferKey(Access access, boolean shared) {}

  final ClientConfig config;
  private final Teardown parts = new Teardown();
  private final RefCount users = new RefCount(parts::close);

  // Guarded by this.
  private final Map<Access, Dialer> dialers = new HashMap<>();
  private final Map<BufferKey, SendBuffer> buffers = new HashMap<>();
  private Fabric fabric;
  private RingGroup rings;
  private boolean closed;

  public StoreClient(ClientConfig config) {
    this.config = config;
  }

  /**
   * Starts a store in this process.
   *
   * @param onPressure called when a run starts while the pool is over 60% full or overflowing
   */
  public EmbeddedStore embed(StoreConfig store, Runnable onPressure) throws IOException {
    return open(teardown -> new EmbeddedStore(this, store, onPressure, teardown));
  }

  /**
   * Opens a tenant that writes to the daemon of its own host.
   *
   * @param servers the daemons of all hosts, or "" for the default port
   * @param onPressure called when a run starts while a server is filling up
   */
  public RemoteStore node(Application tenant, String servers, Access access, Runnable onPressure)
      throws IOException {
    return open(
        teardown -> new RemoteStore(this, tenant, servers, false, 1, access, onPressure, teardown));
  }

  /** Opens a tenant that writes each object to {@code replicas} of its servers. */
  public RemoteStore pool(Application tenant, int replicas, Access access, Runnable onPressure)
      throws IOException {
    if (replicas < 1 || replicas > ObjectName.MAX_REPLICAS) {
      throw new IOException(
          "%s must be from 1 to %d, not %d."
              .formatted(access.names().replicas(), ObjectName.MAX_REPLICAS, replicas));
    }
    return open(
        teardown ->
            new RemoteStore(
                this, tenant, tenant.servers(), true, replicas, access, onPressure, teardown));
  }

  /** Opens a tenant that has only evictable objects, on all of those servers. */
  public RemoteStore cache(Application tenant, String servers, Access access) throws IOException {
    return open(
        teardown ->
            new RemoteStore(
                this, tenant, servers, !servers.isEmpty(), 1, access, () -> {}, teardown));
  }

  /** Opens no more stores. Those that are open go on until they are closed. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      users.release();
    }
  }

  /** The first caller says how other hosts reach this process. */
  synchronized Fabric fabric(String host) throws IOException {
    if (fabric == null) {
      NativeLibrary.load();
      TransportConfig chosen = config.transport();
      fabric =
          Fabric.select(
              new TransportConfig(
                  chosen.provider(),
                  host,
                  chosen.interfaces(),
                  chosen.ports(),
                  chosen.timeout(),
                  chosen.names(),
                  chosen.budget()));
    }
    return fabric;
  }

  /** What locates say of this host. */
  UUID bootId() throws IOException {
    return config.sameHostMapping() ? BootId.read() : Locate.NO_MAPPING;
  }

  /** Call after {@link #fabric}. */
  synchronized ReadContext newReadContext(UUID bootId, AccessNames names) throws IOException {
    if (rings == null) {
      rings = RingGroup.open(fabric, config.readBufferBytes());
      parts.addLast(rings::close);
    }
    return new ReadContext(rings, bootId, config.retries(), names);
  }

  /** Call after {@link #fabric}. */
  synchronized SendBuffer sendBuffer(Access access, boolean shared) throws IOException {
    BufferKey key = new BufferKey(access, shared);
    SendBuffer buffer = buffers.get(key);
    if (buffer == null) {
      buffer = new SendBuffer(fabric, fabric.bufferBytes(), shared, access);
      parts.addLast(buffer::close);
      buffers.put(key, buffer);
    }
    return buffer;
  }

  synchronized Dialer dialer(Access access) throws IOException {
    Dialer dialer = dialers.get(access);
    if (dialer == null) {
      dialer = new Dialer(access, config.transport().budget().threads());
      parts.addFirst(dialer::close);
      dialers.put(access, dialer);
    }
    return dialer;
  }

  private <T> T open(Opener<T> opener) throws IOException {
    synchronized (this) {
      if (closed || !users.tryRetain()) {
        throw new IOException("The client has been closed");
      }
    }
    Teardown teardown = new Teardown();
    teardown.addLast(users::release);
    try {
      return opener.open(teardown);
    } catch (IOException | RuntimeException e) {
      teardown.close();
      throw e;
    }
  }
}
