package io.rpmem.bench.job;

import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.SparkSession;

/** Gives the executors nothing to do. */
public record Idle(int seconds) implements Job {
  @Override
  public String describe() {
    return seconds + " s with no task, after a shuffle";
  }

  @Override
  public Run prepare(SparkSession spark) {
    return () -> TimeUnit.SECONDS.sleep(seconds);
  }
}
