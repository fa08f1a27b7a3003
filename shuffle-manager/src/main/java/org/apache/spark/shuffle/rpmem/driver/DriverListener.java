package org.apache.spark.shuffle.rpmem.driver;

import io.rpmem.format.GroupId;
import io.rpmem.format.ObjectId;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.Resubmitted$;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.shuffle.rpmem.rpc.RpcMessage;
import org.apache.spark.shuffle.rpmem.rpc.RpcPeer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the scheduler, to get space back. Only the driver knows that a map attempt which
 * committed its output has lost to a speculative one, or died with its executor. Any thread may
 * call it.
 */
final class DriverListener extends SparkListener {
  private static final Logger LOG = LoggerFactory.getLogger(DriverListener.class);

  private final Optional<DriverServers> servers;
  private final Optional<DriverFolder> folder;
  private final GcTrigger gc;
  // Those that keep map output in an embedded store.
  private final Map<String, RpcPeer> executors = new ConcurrentHashMap<>();
  // Kept after a stage has ended, because its stragglers end later.
  private final Map<Integer, Integer> shuffleOfStage = new ConcurrentHashMap<>();

  DriverListener(Optional<DriverServers> servers, Optional<DriverFolder> folder, GcTrigger gc) {
    this.folder = folder;
    this.servers = servers;
    this.gc = gc;
  }

  void addExecutor(String executorId, RpcPeer endpoint) {
    executors.put(executorId, endpoint);
  }

  /** An executor that fails to answer is going, and its store with it. */
  void tellExecutors(RpcMessage message, boolean waits) {
    executors.forEach(
        (id, executor) -> {
          try {
            if (waits) {
              executor.ask(message);
            } else {
              executor.send(message);
            }
          } catch (Exception e) {
            LOG.warn("Executor {} did not take {}: {}", id, message, e.toString());
          }
        });
  }

  void forgetShuffle(int shuffleId) {
    shuffleOfStage.values().removeIf(id -> id == shuffleId);
  }

  @Override
  public void onStageSubmitted(SparkListenerStageSubmitted submitted) {
    var stage = submitted.stageInfo();
    if (stage.shuffleDepId().isDefined()) {
      shuffleOfStage.put(stage.stageId(), (Integer) stage.shuffleDepId().get());
    }
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd end) {
    // Resubmitted is said of an attempt that had succeeded, and whose output may be being read.
    boolean failed =
        end.reason() instanceof TaskFailedReason && !(end.reason() instanceof Resubmitted$);
    Integer shuffleId = shuffleOfStage.get(end.stageId());
    if (failed && shuffleId != null) {
      // A map's id is its task attempt's.
      ObjectId output = GroupId.ofShuffle(shuffleId).object(end.taskInfo().taskId());
      folder.ifPresentOrElse(
          own -> own.store.delete(output), () -> delete(output, end.taskInfo().executorId()));
    }
    servers.ifPresent(them -> them.onTaskEnd(end));
  }

  void delete(ObjectId output, String writerId) {
    RpcPeer writer = executors.get(writerId);
    if (servers.isPresent()) {
      servers.get().lease.delete(output);
    } else if (writer != null) {
      writer.send(new RpcMessage.DeleteObject(output.kind(), output.group(), output.number()));
    }
  }

  @Override
  public void onExecutorRemoved(SparkListenerExecutorRemoved removed) {
    executors.remove(removed.executorId());
    servers.ifPresent(them -> them.fallback.onExecutorRemoved(removed.executorId()));
  }

  @Override
  public void onJobStart(SparkListenerJobStart start) {
    gc.onJobEvent();
  }

  @Override
  public void onJobEnd(SparkListenerJobEnd end) {
    gc.onJobEvent();
  }
}
