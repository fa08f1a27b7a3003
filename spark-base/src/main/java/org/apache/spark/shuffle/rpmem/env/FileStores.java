package org.apache.spark.shuffle.rpmem.env;

import io.rpmem.hadoop.store.HadoopStore;
import java.io.File;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.spark.SparkEnv;
import org.apache.spark.deploy.SparkHadoopUtil;
import org.apache.spark.shuffle.rpmem.settings.Settings;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens a process's stores under {@code store=filesystem}, each when it is first needed. Any thread
 * may call it.
 */
public final class FileStores implements AutoCloseable {
  public static final String SETTING = "spark.shuffle.rpmem.filesystem.dir";

  private static final Logger LOG = LoggerFactory.getLogger(FileStores.class);

  /** Most of a request's time is waiting. The limit is below S3A's on connections. */
  private static final int THREADS_PER_CORE = 16;

  private static final int MAX_THREADS = 80;
  private static final long MAX_BUFFER_BYTES = 16 << 20;

  /** A merge has many spills open, and the kernel reads ahead too. */
  private static final int SPILL_BUFFER_BYTES = 128 << 10;

  private final SparkEnv spark;
  private final int cores;
  private volatile HadoopStore outputs;
  private HadoopStore spills;
  private boolean closed;

  public FileStores(SparkEnv spark, Settings settings) {
    this.spark = spark;
    this.cores = settings.cores();
  }

  /** The settings of Hadoop that executors have too. */
  public Configuration hadoopConf() {
    return SparkHadoopUtil.get().newConfiguration(spark.conf());
  }

  /** Opens the application's folder, which is the same at each call. */
  public synchronized HadoopStore openOutputs(String folder) throws IOException {
    if (outputs == null) {
      requireOpen();
      Path path = new Path(folder);
      // A task may read and write at once, and Spark does not count these buffers.
      long bufferBytes = Math.min(MAX_BUFFER_BYTES, Runtime.getRuntime().maxMemory() / 32 / cores);
      var budget =
          new HadoopStore.Budget(
              Math.min(MAX_THREADS, THREADS_PER_CORE * cores), (int) bufferBytes);
      // A job may close the instance that Hadoop shares.
      outputs =
          new HadoopStore(
              FileSystem.newInstance(path.toUri(), hadoopConf()), path, SETTING, budget);
      LOG.info("RPMem Shuffle: {}", outputs.describe());
    }
    return outputs;
  }

  /** Opens a folder in one of the executor's local directories, which Spark removes in the end. */
  public synchronized HadoopStore openSpills() throws IOException {
    if (spills == null) {
      requireOpen();
      File folder = spark.blockManager().diskBlockManager().createTempLocalBlock()._2();
      FileSystem local = new NoChmodFileSystem();
      local.initialize(local.getUri(), hadoopConf());
      spills =
          new HadoopStore(
              local,
              new Path(folder.toURI()),
              "spark.local.dir",
              new HadoopStore.Budget(2 * cores, SPILL_BUFFER_BYTES));
    }
    return spills;
  }

  /** Empty until it is opened. */
  public Optional<HadoopStore> outputs() {
    return Optional.ofNullable(outputs);
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("RPMem Shuffle has stopped");
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    Stream.of(outputs, spills).filter(Objects::nonNull).forEach(HadoopStore::close);
  }

  /** Without its native library, Hadoop would start a chmod process for each spill. */
  private static final class NoChmodFileSystem extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission permission) {
      // As for Spark's own spills, the process's umask decides.
    }
  }
}
