/** Internal. Accounts a task's memory to Spark, and keeps write buffers for the next task. */
package org.apache.spark.shuffle.rpmem.memory;
