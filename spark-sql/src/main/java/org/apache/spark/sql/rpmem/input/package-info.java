/** The input cache in Spark: which scans use it, where their tasks go, and its statements. */
package org.apache.spark.sql.rpmem.input;
