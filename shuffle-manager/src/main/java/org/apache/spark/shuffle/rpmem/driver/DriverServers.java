package org.apache.spark.shuffle.rpmem.driver;

import io.rpmem.client.cluster.Application;
import io.rpmem.client.cluster.LeaseHolder;
import io.rpmem.format.Kind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.FetchFailed;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.shuffle.rpmem.env.ServerTicket;
import org.apache.spark.shuffle.rpmem.executor.ServerLocation;
import org.apache.spark.shuffle.rpmem.settings.ServerSettings;
import org.apache.spark.storage.BlockManagerId;

/** One application's life on the servers, from its first shuffle. Any thread may call it. */
final class DriverServers {

  private final ServerSettings settings;
  final Application application;
  final LeaseHolder lease;
  final Fallback fallback;
  private final MapOutputTrackerMaster tracker;
  private List<Integer> lastFailedAttempt = List.of();

  DriverServers(SparkContext spark, ServerSettings settings) throws IOException {
    this.settings = settings;
    var attempt = spark.applicationAttemptId();
    application =
        settings.newApplication(
            spark.applicationId() + (attempt.isEmpty() ? "" : "_" + attempt.get()));
    // Spark registers a shuffle that it runs again before it starts a task of it.
    tracker = (MapOutputTrackerMaster) spark.env().mapOutputTracker();
    lease =
        new LeaseHolder(
            application,
            settings.servers(),
            settings.access(),
            group ->
                group.kind() == Kind.MAP_OUTPUT && tracker.containsShuffle((int) group.group()));
    fallback = new Fallback(lease, spark.env());
  }

  /** Holds the lease on a node daemon that need not be listed. */
  void keepAlive(String daemon) {
    try {
      lease.watch(daemon);
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  boolean acceptsShuffle() throws IOException {
    if (settings.fallback()) {
      return !fallback.takesShuffle();
    }
    // With no list, only an executor knows where its daemon is.
    if (!settings.servers().isEmpty()) {
      lease.awaitServer();
    }
    return true;
  }

  ServerTicket ticket() {
    return new ServerTicket(application, lease.liveServers());
  }

  /** Only the listener's thread may call it. */
  void onTaskEnd(SparkListenerTaskEnd end) {
    if (end.reason() instanceof FetchFailed failure && ServerLocation.is(failure.bmAddress())) {
      List<Integer> attempt = List.of(end.stageId(), end.stageAttemptId());
      if (!attempt.equals(lastFailedAttempt)) {
        lastFailedAttempt = attempt;
        forgetLostOutput();
      }
    }
  }

  /**
   * Makes Spark forget all output whose servers are gone. By itself it forgets one replica set for
   * each fetch failure and gives up at the fourth, and a few lost servers make many sets.
   */
  private void forgetLostOutput() {
    Set<BlockManagerId> locations = new HashSet<>();
    for (var shuffles = tracker.shuffleStatuses().valuesIterator(); shuffles.hasNext(); ) {
      for (MapStatus map : shuffles.next().mapStatuses()) {
        if (map != null && ServerLocation.is(map.location())) {
          locations.add(map.location());
        }
      }
    }
    try {
      for (BlockManagerId location : locations) {
        if (!lease.isLive(location.topologyInfo().get())) {
          tracker.removeOutputsOnExecutor(location.executorId());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }
}
