/** Internal. Runs a test's code inside a Spark driver, and lets it watch the application. */
package io.rpmem.it.driver;
