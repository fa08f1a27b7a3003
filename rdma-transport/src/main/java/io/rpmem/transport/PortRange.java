package io.rpmem.transport;

import java.io.IOException;
import java.net.BindException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The ports that a listener may take, both ends included. */
public record PortRange(int first, int last) {
  /** Any free port. */
  public static final PortRange ANY = new PortRange(0, 0);

  private static final Pattern SYNTAX =
      Pattern.compile("([1-9][0-9]{0,4})(?:\\s*[-\u2013:]\\s*([0-9]{1,5}))?");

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

  /** Reads {@code FIRST-LAST}, or one port. */
  public static PortRange parse(String typed) {
    Matcher range = SYNTAX.matcher(typed.strip());
    if (!range.matches()) {
      throw new IllegalArgumentException(
          "'%s' is not a range of ports. Write it like 7500-7599.".formatted(typed));
    }
    int first = Integer.parseInt(range.group(1));
    return new PortRange(first, range.group(2) == null ? first : Integer.parseInt(range.group(2)));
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
