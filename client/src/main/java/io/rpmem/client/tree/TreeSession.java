package io.rpmem.client.tree;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rpmem.client.cluster.Access;
import io.rpmem.client.cluster.Dialer;
import io.rpmem.client.cluster.ServerConnections;
import io.rpmem.client.members.PathAcl;
import io.rpmem.client.members.ZooKeeperUrl;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.concurrent.FutureTask;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ZKConfig;
import org.apache.zookeeper.data.ACL;

/**
 * A session with ZooKeeper that may use a pool's file systems, and is renewed when it expires.
 * Thread-safe.
 *
 * <p>Their nodes admit one random password, and the node that holds it admits the holders of the
 * servers' secret. So a new secret changes one ACL, however many files there are.
 */
public final class TreeSession implements AutoCloseable {
  private static final int SERVER_TIMEOUTS_PER_SESSION = 3;

  /**
   * For the longest names in the largest directory. ZooKeeper limits replies only at the client.
   */
  private static final int MAX_REPLY_BYTES = 96 << 20;

  private static final int CLOSE_MILLIS = 3000;

  /** Work that may be repeated. */
  public interface Attempt<T> {
    T run(TreeCalls calls) throws IOException;
  }

  /** Another client got in the way, so the attempt starts again. */
  public static final class Conflict extends IOException {
    private static final long serialVersionUID = 1L;
  }

  /** ZooKeeper went away after a change had been sent. */
  public static final class UnknownOutcome extends IOException {
    private static final long serialVersionUID = 1L;

    UnknownOutcome(String message, Throwable cause) {
      super(message, cause);
    }
  }

  final ZooKeeperUrl url;
  private final Access access;
  private final Duration timeout;
  private final PathAcl secretHolders;

  // Guarded by this.
  private ZooKeeper zooKeeper;
  private List<ACL> secretAcl;
  private String login;
  private List<ACL> treeAcl;
  private boolean closed;

  private TreeSession(ZooKeeperUrl url, Access access) throws IOException {
    this.url = url;
    this.access = access;
    this.timeout = access.serverTimeout().multipliedBy(SERVER_TIMEOUTS_PER_SESSION);
    this.secretHolders = new PathAcl(url, access.secrets());
  }

  public static TreeSession open(String zkUrl, Access access) throws IOException {
    var session = new TreeSession(ZooKeeperUrl.parse(zkUrl), access);
    try {
      session.logIn(session.retry(session::readLogin, access.serverTimeout()));
      return session;
    } catch (IOException | RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /** Runs the attempt on the tree as it is now, and again after a conflict or a lost connection. */
  public <T> T retry(Attempt<T> attempt) throws IOException {
    return retry(attempt, timeout);
  }

  /**
   * Makes changes exactly once, from within an attempt. They go together with a receipt, which
   * stops a repeat if only the reply to the first try was lost.
   */
  void commit(TreeCalls calls, String receipt, List<Op> changes) throws IOException {
    List<Op> all = new ArrayList<>(List.of(create(receipt, new byte[0], CreateMode.EPHEMERAL)));
    all.addAll(changes);
    long deadline = System.nanoTime() + timeout.toNanos();
    for (boolean repeats = false; ; repeats = true) {
      try {
        int conflict = calls.firstConflict(all);
        if (conflict > 0 || (conflict == 0 && !repeats)) {
          throw new Conflict();
        }
        calls.delete(receipt);
        return;
      } catch (CompletionException e) {
        boolean lost = e.getCause() instanceof KeeperException.ConnectionLossException;
        if (!lost && !repeats) {
          throw e;
        } else if (!lost || System.nanoTime() - deadline > 0) {
          throw new UnknownOutcome(
              "ZooKeeper at %s was lost during a change, which may or may not have been made. Check that it is running, or raise %s."
                  .formatted(url, access.names().serverTimeout()),
              e.getCause());
        }
      }
    }
  }

  public synchronized Op create(String node, byte[] data, CreateMode mode) {
    return Op.create(node, data, treeAcl, mode);
  }

  /** Ends the session, and with it its open files. A silent ZooKeeper is not waited for. */
  @Override
  public synchronized void close() {
    closed = true;
    ZooKeeper last = zooKeeper;
    if (last != null) {
      var closing = new FutureTask<>(() -> last.close(CLOSE_MILLIS));
      var thread = new Thread(closing, "rpmem-zookeeper");
      thread.setDaemon(true);
      thread.start();
      try {
        thread.join(CLOSE_MILLIS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** It needs no pause: a call waits for the client's next attempt to connect. */
  private <T> T retry(Attempt<T> attempt, Duration patience) throws IOException {
    long deadline = System.nanoTime() + patience.toNanos();
    while (true) {
      String problem;
      try {
        var calls = new TreeCalls(connection());
        calls.sync().join();
        return attempt.run(calls);
      } catch (Conflict e) {
        problem = "other clients keep changing the same names";
      } catch (CompletionException e) {
        if (!(e.getCause() instanceof KeeperException.ConnectionLossException
            || e.getCause() instanceof KeeperException.SessionExpiredException)) {
          throw refusal(e.getCause());
        }
        problem = "it does not answer";
      }
      if (System.nanoTime() - deadline > 0) {
        throw new IOException(
            "Cannot use ZooKeeper at %s after %d ms: %s. Check %s and that it is running, or raise %s."
                .formatted(
                    url,
                    patience.toMillis(),
                    problem,
                    access.names().servers(),
                    access.names().serverTimeout()));
      }
    }
  }

  private IOException refusal(Throwable cause) {
    return new IOException(
        cause instanceof KeeperException.NoAuthException
            ? "The file systems at %s need the servers' secret. Set %s to a copy of their --secret-file."
                .formatted(url, access.names().secretFile())
            : "Cannot use ZooKeeper at %s: %s".formatted(url, cause.getMessage()),
        cause);
  }

  private synchronized ZooKeeper connection() throws IOException {
    if (closed) {
      throw new IOException("The file system has been closed");
    }
    if (zooKeeper == null || !zooKeeper.getState().isAlive()) {
      var config = new ZKClientConfig();
      config.setProperty(ZKConfig.JUTE_MAXBUFFER, Integer.toString(MAX_REPLY_BYTES));
      zooKeeper = new ZooKeeper(url.ensemble(), (int) timeout.toMillis(), event -> {}, config);
      if (login != null) {
        zooKeeper.addAuthInfo(PathAcl.SCHEME, login.getBytes(UTF_8));
      }
      try {
        secretAcl = PathAcl.withoutReaders(secretHolders.logIn(zooKeeper));
      } catch (GeneralSecurityException e) {
        throw new IOException(e);
      }
    }
    return zooKeeper;
  }

  private String readLogin(TreeCalls calls) throws IOException {
    Optional<TreeCalls.Node> found = calls.get(url.filesPath()).join();
    if (found.isEmpty()) {
      // An ACL of a secret that the servers lack would lock them out.
      try (var dialer = new Dialer(access);
          var servers =
              new ServerConnections(
                  dialer, url.toString(), any -> true, Optional.empty(), link -> {})) {
        servers.start().awaitAny();
      }
      calls.apply(List.of(createLogin()));
      found = calls.get(url.filesPath()).join();
    }
    return new String(found.orElseThrow(Conflict::new).data(), UTF_8);
  }

  private synchronized Op createLogin() {
    byte[] drawn = ("rpmem-files:" + UUID.randomUUID()).getBytes(UTF_8);
    return Op.create(url.filesPath(), drawn, secretAcl, CreateMode.PERSISTENT);
  }

  private synchronized void logIn(String found) throws IOException {
    login = found;
    zooKeeper.addAuthInfo(PathAcl.SCHEME, login.getBytes(UTF_8));
    try {
      treeAcl = Collections.singletonList(PathAcl.allTo(login));
    } catch (GeneralSecurityException e) {
      throw new IOException(e);
    }
  }
}
