package org.apache.spark.shuffle.rpmem.memory;

import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/** Gives something back when its task ends, however that happens. */
public record TaskEnd(Runnable release) implements TaskCompletionListener {
  public static void then(TaskContext context, Runnable release) {
    context.addTaskCompletionListener(new TaskEnd(release));
  }

  @Override
  public void onTaskCompletion(TaskContext context) {
    release.run();
  }
}
