package org.apache.spark.sql.rpmem.plan;

import java.net.URI;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.shuffle.rpmem.compat.ScalaSeqs;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/** Finds the folder of a table of files, which is its name for the input cache and for indexes. */
public final class TableLocation {
  private TableLocation() {}

  /** Empty if the scan has no files, or they are on several file systems. */
  public static Optional<Path> of(FileSourceScanExec scan) {
    List<LogicalPlan> leaves =
        scan.logicalLink().isEmpty()
            ? List.of()
            : ScalaSeqs.get(scan.logicalLink().get(), "collectLeaves");
    return leaves.size() == 1 && leaves.get(0) instanceof LogicalRelation relation
        ? of(relation, scan.relation())
        : ofRoots(scan.relation());
  }

  public static Optional<Path> of(LogicalRelation table, HadoopFsRelation files) {
    return table.catalogTable().isDefined()
            && table.catalogTable().get().storage().locationUri().isDefined()
        ? Optional.of(
            qualified(new Path(table.catalogTable().get().location()), files.sparkSession()))
        : ofRoots(files);
  }

  public static Path qualified(Path path, SparkSession session) {
    URI defaultFileSystem = FileSystem.getDefaultUri(session.sparkContext().hadoopConfiguration());
    // A path of local files may come with one slash or with three.
    return new Path(
        path.makeQualified(defaultFileSystem, new Path(System.getProperty("user.dir"))).toString());
  }

  /** The folder that holds all the roots, above any folders of partitions. */
  private static Optional<Path> ofRoots(HadoopFsRelation files) {
    List<Path> roots = ScalaSeqs.get(files.location(), "rootPaths");
    Path folder = roots.isEmpty() ? null : roots.get(0);
    for (Path root : roots) {
      while (folder != null && !contains(folder, root)) {
        folder = folder.getParent();
      }
    }
    while (folder != null && folder.getName().contains("=")) {
      folder = folder.getParent();
    }
    return Optional.ofNullable(folder).map(found -> qualified(found, files.sparkSession()));
  }

  private static boolean contains(Path folder, Path path) {
    return (path + "/").startsWith(folder.isRoot() ? folder.toString() : folder + "/");
  }
}
