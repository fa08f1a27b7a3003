package io.rpmem.bench.harness;

import io.rpmem.bench.report.Results;
import io.rpmem.testkit.Network;
import java.io.IOException;
import java.util.Optional;

/** Makes the hosts of a study that needs shaped links. */
final class StudyNetwork {
  private StudyNetwork() {}

  /** Empty if this machine does not allow it, which the results then say under the study's name. */
  static Optional<Network> open(int hosts, Results results, String study) {
    try {
      return Optional.of(new Network(hosts));
    } catch (IOException e) {
      results.facts().put(study, "skipped, as it needs root, ip and tc (" + e.getMessage() + ")");
      return Optional.empty();
    }
  }
}
