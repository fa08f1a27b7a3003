/** Internal. Jobs and their data. They link against Spark on both Scala 2.12 and 2.13. */
package io.rpmem.it.jobs;
