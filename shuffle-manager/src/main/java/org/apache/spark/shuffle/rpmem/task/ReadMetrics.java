package org.apache.spark.shuffle.rpmem.task;

import io.rpmem.client.read.ReadPath;
import java.util.concurrent.TimeUnit;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;

/** Enters what a reduce task has read in Spark's own metrics. One thread at a time may call it. */
final class ReadMetrics {
  /** How often the count that the UI shows for a running task is brought up to date. */
  private static final int RECORDS_PER_REPORT = 1 << 12;

  private static final long HALF_MILLISECOND_NANOS = 500_000;

  private final TaskContext context;
  private final ShuffleReadMetricsReporter metrics;
  private long unreportedRecords;

  ReadMetrics(TaskContext context, ShuffleReadMetricsReporter metrics) {
    this.context = context;
    this.metrics = metrics;
  }

  void addRecords(long records) {
    unreportedRecords += records;
    if (unreportedRecords >= RECORDS_PER_REPORT) {
      reportRecords();
    }
  }

  private void reportRecords() {
    metrics.incRecordsRead(unreportedRecords);
    unreportedRecords = 0;
  }

  void addBlocks(ReadPath path, long blocks, long bytes) {
    if (path == ReadPath.FABRIC || path == ReadPath.FILE_SYSTEM) {
      metrics.incRemoteBlocksFetched(blocks);
      metrics.incRemoteBytesRead(bytes);
    } else {
      metrics.incLocalBlocksFetched(blocks);
      metrics.incLocalBytesRead(bytes);
    }
  }

  /** Ends one fetch, which was blocked for that long in all. */
  void endFetch(long waitNanos) {
    reportRecords();
    metrics.incFetchWaitTime(TimeUnit.NANOSECONDS.toMillis(waitNanos + HALF_MILLISECOND_NANOS));
    context.taskMetrics().mergeShuffleReadMetrics();
  }
}
