package io.rpmem.client.members;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rpmem.transport.rpc.Secrets;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets anyone read a pool's path in ZooKeeper, and only holders of a secret add or remove entries.
 * One thread uses it.
 */
public final class PathAcl {
  private static final Logger LOG = LoggerFactory.getLogger(PathAcl.class);
  public static final String SCHEME = "digest";
  private static final String USER = "rpmem:";
  private static final String HMAC = "HmacSHA256";

  // ZooDefs.Ids has these too, with annotations that the compiler cannot find and warns of.
  private static final Id ANYONE = new Id("world", "anyone");
  static final List<ACL> OPEN = List.of(new ACL(ZooDefs.Perms.ALL, ANYONE));
  private static final ACL ANYONE_READS = new ACL(ZooDefs.Perms.READ, ANYONE);

  private final ZooKeeperUrl url;
  private final Secrets secrets;

  /** Those of removed secrets too, since the path may know only these until it is updated. */
  private final Set<String> logins = new HashSet<>();

  private ZooKeeper loggedIn;
  private boolean warned;

  public PathAcl(ZooKeeperUrl url, Secrets secrets) {
    this.url = url;
    this.secrets = secrets;
  }

  /** Logs in with the secrets as they are now, and returns the ACL that admits them. */
  public List<ACL> logIn(ZooKeeper zooKeeper) throws IOException, GeneralSecurityException {
    if (zooKeeper != loggedIn) {
      logins.forEach(login -> zooKeeper.addAuthInfo(SCHEME, login.getBytes(UTF_8)));
      loggedIn = zooKeeper;
    }
    List<byte[]> current = secrets.current();
    if (current.isEmpty()) {
      return new ArrayList<>(OPEN);
    }
    List<ACL> acl = new ArrayList<>(List.of(ANYONE_READS));
    for (byte[] secret : current) {
      String login = USER + password(secret);
      if (logins.add(login)) {
        zooKeeper.addAuthInfo(SCHEME, login.getBytes(UTF_8));
      }
      acl.add(allTo(login));
    }
    return acl;
  }

  /** The same without the right of others to read. */
  public static List<ACL> withoutReaders(List<ACL> acl) {
    // ZooKeeper asks the list whether it contains null, at which an immutable one throws.
    return new ArrayList<>(acl.stream().filter(entry -> !entry.equals(ANYONE_READS)).toList());
  }

  /** Grants everything to those who log in as {@code user:password}. */
  public static ACL allTo(String login) throws GeneralSecurityException {
    return new ACL(
        ZooDefs.Perms.ALL, new Id(SCHEME, DigestAuthenticationProvider.generateDigest(login)));
  }

  /** ZooKeeper is sent this in clear, so it must not give the secret away. */
  private static String password(byte[] secret) throws GeneralSecurityException {
    Mac mac = Mac.getInstance(HMAC);
    mac.init(new SecretKeySpec(secret, HMAC));
    return HexFormat.of().formatHex(mac.doFinal("rpmem-zookeeper".getBytes(UTF_8)));
  }

  /** Gives the path that ACL, unless an operator has chosen one or another program uses it. */
  void apply(ZooKeeper zooKeeper, List<ACL> wanted) throws KeeperException, InterruptedException {
    applyToFiles(zooKeeper, withoutReaders(wanted));
    List<ACL> present = zooKeeper.getACL(url.path(), new Stat());
    if (Set.copyOf(present).equals(Set.copyOf(wanted))) {
      return;
    }
    if (present.equals(OPEN) && !holdsOnlyServers(zooKeeper)) {
      if (!warned) {
        LOG.warn(
            "Anyone may change the entries at {}: it gets no ACL, because it also holds another"
                + " program's nodes. Give --zookeeper a path of its own.",
            url);
      }
      warned = true;
    } else if (present.equals(OPEN) || isOurs(present)) {
      zooKeeper.setACL(url.path(), wanted, /* aclVersion= */ -1);
    }
  }

  /** The nodes below this one are guarded by a password that it holds, and so need no change. */
  private void applyToFiles(ZooKeeper zooKeeper, List<ACL> wanted)
      throws KeeperException, InterruptedException {
    if (zooKeeper.exists(url.filesPath(), false) != null) {
      List<ACL> present = zooKeeper.getACL(url.filesPath(), new Stat());
      if (!Set.copyOf(present).equals(Set.copyOf(wanted))
          && (present.equals(OPEN) || isOurs(present))) {
        zooKeeper.setACL(url.filesPath(), wanted, /* aclVersion= */ -1);
      }
    }
  }

  private boolean holdsOnlyServers(ZooKeeper zooKeeper)
      throws KeeperException, InterruptedException {
    return zooKeeper.getChildren(url.path(), false).stream()
        .allMatch(
            node -> node.equals(ZooKeeperUrl.FILES) || Registration.serverOf(node).isPresent());
  }

  private static boolean isOurs(List<ACL> acl) {
    return acl.stream()
        .allMatch(entry -> entry.equals(ANYONE_READS) || entry.getId().getId().startsWith(USER));
  }
}
