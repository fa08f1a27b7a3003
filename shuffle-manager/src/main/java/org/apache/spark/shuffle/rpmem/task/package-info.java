/** Internal. The writer and the reader that Spark gives to a task. */
package org.apache.spark.shuffle.rpmem.task;
