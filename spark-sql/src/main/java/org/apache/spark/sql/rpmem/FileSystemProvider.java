package org.apache.spark.sql.rpmem;

import io.rpmem.hadoop.fs.RpmemFileSystem;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * Makes {@code rpmem://} known to a session whose jar came with {@code --jars}, with any shuffle
 * manager. Spark finds it through a service file. It adds no extension.
 */
public final class FileSystemProvider extends AbstractFunction1<SparkSessionExtensions, BoxedUnit>
    implements SparkSessionExtensionsProvider {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    RpmemFileSystem.register();
    return BoxedUnit.UNIT;
  }
}
