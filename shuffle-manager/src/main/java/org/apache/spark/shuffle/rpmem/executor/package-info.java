/** Internal. What the tasks of one executor share: the stores, write buffers and metrics. */
package org.apache.spark.shuffle.rpmem.executor;
