/** The {@code rpmem} command, which checks a host and its fabric before Spark runs. Internal. */
package io.rpmem.cli;
