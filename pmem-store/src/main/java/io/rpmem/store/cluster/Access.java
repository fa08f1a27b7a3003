package io.rpmem.store.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rpmem.transport.rpc.Secrets;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * How servers are reached.
 *
 * @param secretFile one secret a line, but for comments, which start with #. It is read for each
 *     new connection, so it can be rotated.
 * @param serverTimeout how long a server may be silent, or away, before others are used instead
 * @param timeout the deadline of a request to a server that is alive
 */
public record Access(Optional<Path> secretFile, Duration serverTimeout, Duration timeout) {
  /** What errors call {@link #serverTimeout}. */
  public static final String SERVER_TIMEOUT = "spark.shuffle.rpmem.serverTimeout";

  private static final int MAX_SECRET_FILE_BYTES = 64 << 10;

  /** Throws if the secret file cannot be used now. */
  public Secrets secrets() throws IOException {
    Secrets secrets =
        new Secrets(
            "spark.shuffle.rpmem.secretFile and the servers' --secret-file", this::readSecrets);
    secrets.current();
    return secrets;
  }

  private List<byte[]> readSecrets() throws IOException {
    if (secretFile.isEmpty()) {
      return List.of();
    }
    byte[] bytes;
    try (InputStream in = Files.newInputStream(secretFile.get())) {
      bytes = in.readNBytes(MAX_SECRET_FILE_BYTES + 1);
    } catch (IOException e) {
      throw unusable("cannot be read (" + e + ")");
    }
    List<byte[]> secrets =
        new String(bytes, UTF_8)
            .replace("\uFEFF", "")
            .lines()
            .map(String::strip)
            .filter(line -> !line.isEmpty() && !line.startsWith("#"))
            .map(line -> line.getBytes(UTF_8))
            .toList();
    if (secrets.isEmpty() || bytes.length > MAX_SECRET_FILE_BYTES) {
      throw unusable(
          secrets.isEmpty() ? "is empty, or has only comments" : "is longer than 64 KiB");
    }
    return secrets;
  }

  private IOException unusable(String fault) {
    return new IOException(
        ("The secret file %s %s. Set spark.shuffle.rpmem.secretFile to a file that this user can read,"
                + " with a line such as `openssl rand -hex 32` prints.")
            .formatted(secretFile.orElseThrow(), fault));
  }
}
