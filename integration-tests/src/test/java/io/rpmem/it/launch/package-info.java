/** Internal. Starts Spark applications from the test JVM, and ends them. */
package io.rpmem.it.launch;
