/** The {@code rpmem} command, which runs and inspects servers, and checks hosts. Internal. */
package io.rpmem.cli;
