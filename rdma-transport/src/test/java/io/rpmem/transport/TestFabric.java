package io.rpmem.transport;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** The fabric under test, which the system properties {@code rpmem.test.*} choose. */
final class TestFabric {
  static final String PROVIDER = System.getProperty("rpmem.test.provider", "tcp");
  static final String INTERFACE = System.getProperty("rpmem.test.interface", "");

  /** For tests in which nothing should time out. */
  static final Duration PATIENT = Duration.ofSeconds(60);

  /** For tests that wait for a deadline. A slow, emulated host sets a longer one. */
  static final Duration DEADLINE =
      Duration.ofSeconds(
          Long.getLong("rpmem.test.deadlineSeconds", PROVIDER.equals("tcp") ? 2 : 5));

  private TestFabric() {}

  static Fabric select(Duration timeout) throws IOException {
    return select(INTERFACE, PortRange.ANY, timeout);
  }

  static Fabric select(String card, PortRange ports, Duration timeout) throws IOException {
    return Fabric.select(new TransportConfig(PROVIDER, "localhost", List.of(card), ports, timeout));
  }
}
