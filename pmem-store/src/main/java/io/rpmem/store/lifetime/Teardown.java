package io.rpmem.store.lifetime;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The steps that take something apart, gathered while it is put together, so that they also undo a
 * start that fails halfway. Thread-safe.
 */
public final class Teardown implements AutoCloseable {
  private final Deque<Runnable> steps = new ArrayDeque<>();

  /** Adds a step that runs before all those added so far. */
  public synchronized void addFirst(Runnable step) {
    steps.addFirst(step);
  }

  /** Adds a step that runs after all those added so far. */
  public synchronized void addLast(Runnable step) {
    steps.addLast(step);
  }

  /** Runs each step once, however often it is called. */
  @Override
  public synchronized void close() {
    while (!steps.isEmpty()) {
      steps.removeFirst().run();
    }
  }
}
