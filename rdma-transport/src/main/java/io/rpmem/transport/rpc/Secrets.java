package io.rpmem.transport.rpc;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * Where a connection's secrets come from.
 *
 * @param setting what errors call them
 */
public record Secrets(String setting, Reader reader) {
  public interface Reader {
    List<byte[]> read() throws IOException;
  }

  static Secrets ofSpark(Optional<byte[]> secret) {
    return new Secrets("spark.authenticate", () -> secret.stream().toList());
  }

  /**
   * Is asked for each new connection. A client signs with the first, and a server accepts any. None
   * means that no end has to prove anything.
   */
  public List<byte[]> current() throws IOException {
    return reader.read();
  }
}
