/** Internal. Gets space back: frees failed attempts, and prompts Spark to drop dead shuffles. */
package org.apache.spark.shuffle.rpmem.cleanup;
