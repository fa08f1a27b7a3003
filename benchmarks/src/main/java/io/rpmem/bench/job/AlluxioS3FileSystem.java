package io.rpmem.bench.job;

import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FilterFileSystem;

/** S3A behind Alluxio's local cache, whose class takes the other file system as an argument. */
public final class AlluxioS3FileSystem extends FilterFileSystem {
  /** For Hadoop. */
  public AlluxioS3FileSystem() {}

  @Override
  public void initialize(URI name, Configuration shared) throws IOException {
    // The executors of one host must not share a folder.
    Configuration conf = new Configuration(shared);
    String folder = "alluxio.user.client.cache.dirs";
    conf.set(folder, conf.get(folder) + "/" + ProcessHandle.current().pid());
    try {
      var s3 =
          (FileSystem)
              conf.getClassByName("org.apache.hadoop.fs.s3a.S3AFileSystem")
                  .getConstructor()
                  .newInstance();
      s3.initialize(name, conf);
      fs =
          (FileSystem)
              conf.getClassByName("alluxio.hadoop.LocalCacheFileSystem")
                  .getConstructor(FileSystem.class)
                  .newInstance(s3);
    } catch (ReflectiveOperationException e) {
      throw new IOException("Alluxio's client or S3A is missing", e);
    }
    super.initialize(name, conf);
  }
}
