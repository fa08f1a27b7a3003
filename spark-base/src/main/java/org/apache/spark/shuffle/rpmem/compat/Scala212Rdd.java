package org.apache.spark.shuffle.rpmem.compat;

import org.apache.spark.Partition;
import scala.collection.Seq;

/** As {@link Scala212Plan}, for an RDD. */
public interface Scala212Rdd {
  Seq<String> getPreferredLocations(Partition partition);
}
