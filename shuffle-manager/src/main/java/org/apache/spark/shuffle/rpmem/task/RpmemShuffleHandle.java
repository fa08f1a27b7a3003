package org.apache.spark.shuffle.rpmem.task;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.util.Optional;
import javax.crypto.SecretKey;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.rpmem.env.ServerTicket;
import org.apache.spark.shuffle.rpmem.executor.OpenShuffle;
import org.apache.spark.shuffle.rpmem.executor.ShuffleEnv;
import org.apache.spark.shuffle.rpmem.metrics.CountersAccumulator;
import org.apache.spark.shuffle.rpmem.record.RecordFormat;
import org.apache.spark.shuffle.sort.SortShuffleManager;

/** What the driver decided about a shuffle. It travels with each task. */
public final class RpmemShuffleHandle extends BaseShuffleHandle<Object, Object, Object> {
  private static final long serialVersionUID = 1L;

  /** A block resolver that wants to know of each shuffle that a task brings to its executor. */
  public interface Registry {
    /** The handle's dependency may be only half deserialized. */
    void register(RpmemShuffleHandle handle);
  }

  private final RecordFormat format;

  // Spark sends it with each task anyway, so it is serializable.
  @SuppressWarnings("serial")
  private final Serializer serializer;

  // Null unless the shuffle is on servers.
  private final ServerTicket ticket;

  // The application's own. Null unless the shuffle is on a file system.
  private final String folder;
  // Null if the driver keeps no metrics.
  private final CountersAccumulator counters;

  // Null if frames are not encrypted. It is the same for all of an application's shuffles and
  // spills, and no server gets it. The conf would show it in the UI and the event log.
  private final SecretKey frameKey;

  public RpmemShuffleHandle(
      int shuffleId,
      ShuffleDependency<Object, Object, Object> dependency,
      RecordFormat format,
      Optional<ServerTicket> ticket,
      Optional<String> folder,
      Optional<CountersAccumulator> counters,
      Optional<SecretKey> frameKey) {
    super(shuffleId, dependency);
    this.format = format;
    this.serializer = dependency.serializer();
    this.ticket = ticket.orElse(null);
    this.folder = folder.orElse(null);
    this.counters = counters.orElse(null);
    this.frameKey = frameKey.orElse(null);
  }

  private RpmemShuffleHandle(RpmemShuffleHandle whole) {
    super(whole.shuffleId(), null);
    this.format = whole.format;
    this.serializer = whole.serializer;
    this.ticket = whole.ticket;
    this.folder = whole.folder;
    this.counters = null;
    this.frameKey = whole.frameKey;
  }

  /** A copy that an executor may keep: it holds no partitioner and none of the job's closures. */
  public RpmemShuffleHandle withoutDependency() {
    return new RpmemShuffleHandle(this);
  }

  /** A task that fetches blocks through the block manager calls nothing else of ours first. */
  @SuppressWarnings("deprecation") // Only Spark 4.3 has what replaces shuffleManager().
  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    SparkEnv env = SparkEnv.get();
    if (env != null
        && env.shuffleManager() instanceof SortShuffleManager manager
        && manager.shuffleBlockResolver() instanceof Registry registry) {
      registry.register(this);
    }
  }

  public Serializer serializer() {
    return serializer;
  }

  /** Present if the shuffle is on servers. */
  public Optional<ServerTicket> ticket() {
    return Optional.ofNullable(ticket);
  }

  public OpenShuffle open(ShuffleEnv executor) throws IOException {
    return executor.open(
        shuffleId(),
        ticket(),
        Optional.ofNullable(folder),
        Optional.ofNullable(frameKey),
        Optional.ofNullable(counters));
  }

  public RecordFormat format() {
    return format;
  }
}
