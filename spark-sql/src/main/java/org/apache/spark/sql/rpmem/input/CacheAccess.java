package org.apache.spark.sql.rpmem.input;

import io.rpmem.client.cluster.Application;
import io.rpmem.format.frame.FrameCoding;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.UUID;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.shuffle.rpmem.settings.ServerSettings;

/**
 * What a task needs to use one cache. Whoever has it can read that cache, so it is never printed.
 *
 * @param shared null for the application's own cache
 * @param frameKey null if pages are not encrypted
 */
public record CacheAccess(Application shared, SecretKey frameKey) implements Serializable {
  /** Servers keep a shared cache this long after its last use, as far as they have room. */
  private static final Duration LEASE = Duration.ofDays(7);

  /** A server sees the tenant's key, and cannot tell the key of the frames from that. */
  static CacheAccess shared(ServerSettings servers, String name, String token, boolean encrypts) {
    String secret = String.join("\0", name, token, encrypts ? "encrypted" : "plain");
    ByteBuffer key = ByteBuffer.wrap(DigestUtils.sha256("input cache's tenant\0" + secret));
    return new CacheAccess(
        new Application(
            servers.labelled("input-cache/" + name),
            new UUID(key.getLong(), key.getLong()),
            "",
            LEASE),
        encrypts
            ? new SecretKeySpec(DigestUtils.sha256("input cache's frames\0" + secret), "AES")
            : null);
  }

  FrameCoding coding() {
    return frameKey == null ? FrameCoding.PLAIN : FrameCoding.PLAIN.encryptedWith(frameKey);
  }

  @Override
  public String toString() {
    return shared == null ? "the application's cache" : shared.name();
  }
}
