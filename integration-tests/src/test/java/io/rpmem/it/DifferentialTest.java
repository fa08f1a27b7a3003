package io.rpmem.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.rpmem.it.jobs.RandomJob;
import io.rpmem.it.launch.Drivers;
import io.rpmem.it.launch.OnSpark;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random jobs under random settings. {@code -Dit.seed} and {@code -Dit.jobs} try others. */
@OnSpark
@Order(61)
class DifferentialTest {
  static Stream<RandomJob> jobs() {
    return RandomJob.stream(Integer.getInteger("it.jobs", 12));
  }

  @ParameterizedTest
  @MethodSource("jobs")
  void bothManagersGiveTheSameAnswer(RandomJob job, Drivers drivers) {
    assertThat(drivers.ours(job.settings()).call(job))
        .as("%s", job.settings())
        .isEqualTo(drivers.reference(job, job));
  }
}
