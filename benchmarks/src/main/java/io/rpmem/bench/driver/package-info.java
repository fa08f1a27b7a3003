/** Runs inside spark-submit: executes jobs on request and measures them. Internal. */
package io.rpmem.bench.driver;
