/** The command lines of scripts/terasort, scripts/bench and scripts/tpcds. Internal. */
package io.rpmem.bench;
