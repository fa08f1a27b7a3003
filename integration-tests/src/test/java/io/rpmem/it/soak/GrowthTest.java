package io.rpmem.it.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.Test;

class GrowthTest {
  private static List<String> faults(Measure measure, IntToLongFunction atReading) {
    Growth growth = new Growth();
    for (int reading = 0; reading < Growth.READINGS; reading++) {
      growth.add("server", measure, atReading.applyAsLong(reading));
    }
    return growth.faults();
  }

  @Test
  void aSteadyLeakIsNamed() {
    assertThat(faults(Measure.HEAP, reading -> (50L + 3L * reading) << 20))
        .containsExactly("growth in server (heap after GC, MiB): 18, with 8 allowed");
  }

  @Test
  void aWarmUpAndOneSpikeAreNotGrowth() {
    assertThat(faults(Measure.FILES, reading -> 100L * Math.min(reading, 3))).isEmpty();
    assertThat(faults(Measure.FILES, reading -> reading == 11 ? 900 : 100)).isEmpty();
  }

  @Test
  void noByteMayStayOnTheServers() {
    assertThat(faults(Measure.STORED, reading -> 1)).hasSize(1);
  }
}
