package io.rpmem.client.write;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Hands out the slots of a send buffer. A slot is charged to each server that has yet to take its
 * bytes, and no server is charged more than twice what is free. So slow servers hold up only their
 * own writers. Thread-safe.
 */
final class SendSlots {
  private static final int CHARGED_PER_FREE = 2;

  private final class Waiter {
    final List<Long> storeIds;
    final Condition served = lock.newCondition();
    OptionalInt slot = OptionalInt.empty();

    Waiter(List<Long> storeIds) {
      this.storeIds = storeIds;
    }
  }

  private final ReentrantLock lock = new ReentrantLock();

  /** A stack, so that a light load stays in the CPU's cache. */
  private final Deque<Integer> free = new ArrayDeque<>();

  private final Map<Long, Integer> charged = new HashMap<>();
  private final Deque<Waiter> waiting = new ArrayDeque<>();

  SendSlots(int count) {
    while (free.size() < count) {
      free.addLast(free.size());
    }
  }

  /** Returns a slot that is charged to those servers, or none if the time has run out. */
  OptionalInt take(List<Long> storeIds, Duration timeout) throws InterruptedException {
    Waiter waiter = new Waiter(storeIds);
    lock.lock();
    try {
      waiting.addLast(waiter);
      serve();
      for (long nanos = timeout.toNanos(); waiter.slot.isEmpty() && nanos > 0; ) {
        nanos = waiter.served.awaitNanos(nanos);
      }
      return waiter.slot;
    } catch (InterruptedException e) {
      if (waiter.slot.isPresent()) {
        storeIds.forEach(id -> discharge(id, 1));
        giveBack(List.of(waiter.slot.getAsInt()));
      }
      throw e;
    } finally {
      waiting.remove(waiter);
      lock.unlock();
    }
  }

  /** A server needs so many of its slots no more. */
  void discharge(long storeId, int slots) {
    change(() -> charged.compute(storeId, (id, count) -> count == slots ? null : count - slots));
  }

  void giveBack(List<Integer> slots) {
    change(() -> slots.forEach(free::addFirst));
  }

  private void change(Runnable change) {
    lock.lock();
    try {
      change.run();
      serve();
    } finally {
      lock.unlock();
    }
  }

  private void serve() {
    for (Iterator<Waiter> queue = waiting.iterator(); queue.hasNext() && !free.isEmpty(); ) {
      Waiter waiter = queue.next();
      int limit = CHARGED_PER_FREE * free.size();
      if (waiter.storeIds.stream().allMatch(id -> charged.getOrDefault(id, 0) < limit)) {
        queue.remove();
        waiter.storeIds.forEach(id -> charged.merge(id, 1, Integer::sum));
        waiter.slot = OptionalInt.of(free.removeFirst());
        waiter.served.signal();
      }
    }
  }
}
