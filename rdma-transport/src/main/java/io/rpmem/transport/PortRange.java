package io.rpmem.transport;

import java.io.IOException;
import java.net.BindException;
import java.util.concurrent.ThreadLocalRandom;

/** The ports that a listener may take, both ends included. */
public record PortRange(int first, int last) {
  /** Any free port. */
  public static final PortRange ANY = new PortRange(0, 0);

  /** Listens on one port, or throws {@link BindException} if it is taken. */
  public interface Listen<T> {
    T on(int port) throws IOException;
  }

  public PortRange {
    if ((first != 0 || last != 0) && (first < 1 || last < first || last > 65535)) {
      throw new IllegalArgumentException(
          "Ports must be a rising range within 1-65535, not %d-%d".formatted(first, last));
    }
  }

  /** Listens on a free port of the range. */
  public <T> T bind(SettingNames names, Listen<T> listen) throws IOException {
    int count = last - first + 1;
    // Executors of one host start together, and would all race for the first port.
    int start = ThreadLocalRandom.current().nextInt(count);
    BindException taken = null;
    for (int i = 0; i < count; i++) {
      try {
        return listen.on(first + (start + i) % count);
      } catch (BindException e) {
        taken = e;
      }
    }
    throw new IOException(
        "Cannot listen on any port in %s (%s). Widen %s: %s."
            .formatted(
                equals(ANY) ? "the system's range" : first + "-" + last,
                taken.getMessage(),
                names.ports(),
                names.portsNeeded()),
        taken);
  }
}
