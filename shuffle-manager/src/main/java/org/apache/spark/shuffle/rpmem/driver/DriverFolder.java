package org.apache.spark.shuffle.rpmem.driver;

import io.rpmem.hadoop.store.HadoopStore;
import java.io.IOException;
import java.util.UUID;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.spark.SparkContext;
import org.apache.spark.shuffle.rpmem.env.FileStores;
import org.apache.spark.shuffle.rpmem.settings.Settings;

/** One application's folder on a file system, from its first shuffle. Any thread may call it. */
final class DriverFolder implements AutoCloseable {
  private static final FsPermission OWNER_ONLY = new FsPermission((short) 0700);

  final String uri;
  final HadoopStore store;
  private final FileStores stores;

  DriverFolder(SparkContext spark, Settings settings) throws IOException {
    stores = new FileStores(spark.env(), settings);
    Path parent = new Path(settings.fileSystemDir().orElseThrow());
    // Clusters that share a bucket may give out the same id.
    String name = spark.applicationId().replaceAll("[^\\w.-]", "_") + "-" + UUID.randomUUID();
    try (FileSystem fs = FileSystem.newInstance(parent.toUri(), stores.hadoopConf())) {
      Path own = fs.makeQualified(new Path(parent, name));
      // The parent first, or it would be private too.
      if (!(fs.exists(parent) || fs.mkdirs(parent)) || !fs.mkdirs(own, OWNER_ONLY)) {
        throw new IOException("it was refused");
      }
      uri = own.toString();
      store = stores.openOutputs(uri);
    } catch (IOException | RuntimeException e) {
      throw new IOException(
          "Cannot make a folder in %s (%s). Set %s to a folder that this user may write to, on a file system whose connector is on Spark's class path."
              .formatted(parent, e.getMessage(), FileStores.SETTING),
          e);
    }
  }

  @Override
  public void close() {
    store.deleteAll();
    stores.close();
  }
}
