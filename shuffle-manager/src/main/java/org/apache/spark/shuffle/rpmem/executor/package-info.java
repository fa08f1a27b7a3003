/** Internal. What the tasks of one executor share: the store, write buffers and metrics. */
package org.apache.spark.shuffle.rpmem.executor;
