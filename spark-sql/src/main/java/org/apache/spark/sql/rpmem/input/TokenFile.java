package org.apache.spark.sql.rpmem.input;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import org.apache.spark.shuffle.rpmem.settings.InputCacheSettings;

/** The token of a user who sets none. It is drawn once, and only that user can read it. */
final class TokenFile {
  private static final int TOKEN_BYTES = 32;

  private TokenFile() {}

  static Path path() {
    return Path.of(System.getProperty("user.home"), ".rpmem", "input-cache-token");
  }

  static String readOrCreate() {
    try {
      if (!Files.exists(path())) {
        create();
      }
      String token = Files.readString(path()).strip();
      if (token.isEmpty()) {
        throw new IOException("It is empty");
      }
      return token;
    } catch (IOException e) {
      throw new UncheckedIOException(
          "%s needs a token, and %s cannot be used (%s). Set %s to a random text."
              .formatted(InputCacheSettings.NAME, path(), e, InputCacheSettings.TOKEN),
          e);
    }
  }

  /** A temporary file is private, and a link makes it appear whole. */
  private static void create() throws IOException {
    byte[] token = new byte[TOKEN_BYTES];
    new SecureRandom().nextBytes(token);
    Path draft = Files.createTempFile(Files.createDirectories(path().getParent()), "token", "");
    try {
      Files.createLink(path(), Files.writeString(draft, HexFormat.of().formatHex(token) + "\n"));
    } catch (FileAlreadyExistsException anotherDriverWasFirst) {
      // Its token is as good.
    } finally {
      Files.delete(draft);
    }
  }
}
