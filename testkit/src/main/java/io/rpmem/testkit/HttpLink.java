package io.rpmem.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * An emulated link to an HTTP server of this test. Each request waits, and the replies of all
 * connections share one rate. Making a connection costs nothing.
 */
public final class HttpLink implements AutoCloseable {
  /** What may pass at once after a pause, which makes up for sleeps that end late. */
  private static final long BURST_NANOS = 2_000_000;

  private final ServerSocket listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicLong requests = new AtomicLong();
  private final AtomicLong reads = new AtomicLong();
  private final AtomicLong repliedBytes = new AtomicLong();
  private final long delayNanos;
  private final long bitsPerSecond;
  private volatile boolean shaped = true;
  private long freeAtNanos = System.nanoTime();

  /** {@code reads} are the requests for ranges of objects. */
  public record Traffic(long requests, long reads, long repliedBytes) {
    public Traffic since(Traffic earlier) {
      return new Traffic(
          requests - earlier.requests, reads - earlier.reads, repliedBytes - earlier.repliedBytes);
    }
  }

  public HttpLink(int serverPort, Duration delay, long bitsPerSecond) throws IOException {
    this.delayNanos = delay.toNanos();
    this.bitsPerSecond = bitsPerSecond;
    inBackground(
        () -> {
          while (true) {
            Socket near = listener.accept();
            Socket far = new Socket(InetAddress.getLoopbackAddress(), serverPort);
            inBackground(() -> pump(near, far, false));
            inBackground(() -> pump(far, near, true));
          }
        });
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Off for work that is not measured. */
  public void setShaped(boolean value) {
    shaped = value;
  }

  public Traffic traffic() {
    return new Traffic(requests.get(), reads.get(), repliedBytes.get());
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
    threads.shutdown();
  }

  private Void pump(Socket from, Socket to, boolean replies) throws IOException {
    sockets.add(from);
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[128 << 10];
      for (int bytes; (bytes = from.getInputStream().read(buffer)) > 0; ) {
        long waitNanos =
            replies ? onReply(bytes) : onRequest(new String(buffer, 0, bytes, ISO_8859_1));
        if (shaped) {
          LockSupport.parkNanos(waitNanos);
        }
        to.getOutputStream().write(buffer, 0, bytes);
      }
      return null;
    } finally {
      sockets.remove(from);
    }
  }

  private long onRequest(String text) {
    if (!text.contains(" HTTP/1.1\r\n")) {
      return 0;
    }
    requests.incrementAndGet();
    reads.addAndGet(text.toLowerCase(Locale.ROOT).contains("\r\nrange:") ? 1 : 0);
    return delayNanos;
  }

  private synchronized long onReply(int bytes) {
    repliedBytes.addAndGet(bytes);
    long now = System.nanoTime();
    freeAtNanos =
        shaped
            ? Math.max(freeAtNanos, now - BURST_NANOS) + bytes * 8_000_000_000L / bitsPerSecond
            : now;
    return freeAtNanos - now;
  }

  /** The work ends with an exception when its socket closes. */
  private void inBackground(Callable<Void> work) {
    var unused = threads.submit(work);
  }
}
