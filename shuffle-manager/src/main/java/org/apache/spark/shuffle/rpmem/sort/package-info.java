/** Internal. Sorts and aggregates records in bounded memory, spilling into the store. */
package org.apache.spark.shuffle.rpmem.sort;
