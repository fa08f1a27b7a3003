/** Internal. Collects the records of one output, and copies them into the store as runs. */
package org.apache.spark.shuffle.rpmem.write;
