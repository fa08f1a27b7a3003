package io.rpmem.client.members;

import io.rpmem.transport.rpc.Secrets;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a server listed in ZooKeeper, through outages and lost sessions, until it is closed.
 *
 * <p>The entry is an ephemeral node named {@code host:port@session}. An earlier session's node,
 * such as that of a server that was just killed, therefore neither stands in the way nor takes this
 * one with it when it expires.
 */
public final class Registration implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Registration.class);
  private static final char BEFORE_SESSION = '@';

  private final ZooKeeperUrl url;
  private final HostPort self;
  private final ZooKeeperSession session;
  private final PathAcl acl;

  private Registration(ZooKeeperUrl url, HostPort self, Secrets secrets, Duration timeout) {
    this.url = url;
    this.self = self;
    this.session = new ZooKeeperSession(url, timeout);
    this.acl = new PathAcl(url, secrets);
  }

  /**
   * Waits up to {@code timeout}, which is also the session's, then warns and goes on trying: a
   * server that restarts during an outage still has readers who know its address.
   */
  public static Registration open(String zkUrl, HostPort self, Secrets secrets, Duration timeout) {
    Registration registration = new Registration(ZooKeeperUrl.parse(zkUrl), self, secrets, timeout);
    registration.session.start(
        registration::register, "This server goes on serving, and registers when it can.");
    try {
      registration.session.awaitFirstSuccess(timeout);
    } catch (IOException e) {
      LOG.warn("This server is not registered yet, and keeps trying. {}", e.getMessage());
    }
    return registration;
  }

  /**
   * Checks the syntax of {@code zkUrl}, and contacts nobody.
   *
   * @throws IllegalArgumentException with the accepted form
   */
  public static void check(String zkUrl) {
    ZooKeeperUrl.parse(zkUrl);
  }

  /** The server that a node stands for. Empty for a node that something else has made. */
  static Optional<HostPort> serverOf(String node) {
    try {
      return Optional.of(
          HostPort.parse(node.substring(0, Math.max(0, node.indexOf(BEFORE_SESSION)))));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private Duration register() throws Exception {
    try {
      // Through Curator, which waits for a connection and renews an expired session.
      session.client().checkExists().forPath(url.path());
      register(session.client().getZookeeperClient().getZooKeeper());
      return ZooKeeperSession.WHEN_IDLE;
    } catch (KeeperException.NoAuthException e) {
      throw new IOException(
          ("the ACL of %s does not admit this server. Give it the other servers' --secret-file. If"
                  + " all have a new secret, add the former one as its last line")
              .formatted(url.path()),
          e);
    }
  }

  private void register(ZooKeeper zooKeeper) throws Exception {
    List<ACL> holders = acl.logIn(zooKeeper);
    ZKPaths.mkdirs(zooKeeper, url.path());
    acl.apply(zooKeeper, holders);
    String node =
        url.path() + "/" + self + BEFORE_SESSION + Long.toHexString(zooKeeper.getSessionId());
    // Creating the node fires this watch, and the next run then watches for its deletion.
    if (zooKeeper.exists(node, session.watcher()) == null) {
      zooKeeper.create(node, new byte[0], holders, CreateMode.EPHEMERAL);
      LOG.info("Registered {} at {}", self, url);
    }
  }

  @Override
  public void close() {
    session.close();
  }
}
