package io.rpmem.client.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class SendSlotsTest {
  private static final long SLOW = 1;
  private static final long FAST = 2;
  private static final long OTHER = 3;

  private final SendSlots slots = new SendSlots(32);

  @Test
  void aSlowServerHoldsUpOnlyItsOwnWriters() throws Exception {
    List<Integer> stuck = new ArrayList<>();
    for (int write = 0; write < 32; write++) {
      OptionalInt slot = slots.take(List.of(SLOW, FAST), Duration.ZERO);
      if (slot.isPresent()) {
        stuck.add(slot.getAsInt());
        slots.discharge(FAST, 1);
      }
    }
    assertThat(stuck).hasSize(22).doesNotHaveDuplicates();
    var waiting = new FutureTask<>(() -> slots.take(List.of(SLOW), Duration.ofMinutes(1)));
    new Thread(waiting).start();

    for (int write = 0; write < 100; write++) {
      int slot = slots.take(List.of(FAST, OTHER), Duration.ZERO).orElseThrow();
      assertThat(stuck).doesNotContain(slot);
      slots.discharge(FAST, 1);
      slots.discharge(OTHER, 1);
      slots.giveBack(List.of(slot));
    }
    assertThat(waiting).isNotDone();

    slots.discharge(SLOW, 1);
    slots.giveBack(List.of(stuck.get(0)));
    assertThat(waiting.get()).isPresent();
  }
}
