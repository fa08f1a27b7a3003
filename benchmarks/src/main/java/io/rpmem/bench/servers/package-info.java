/** Runs store servers for the benchmarks, and measures reads from one over a shaped link. */
package io.rpmem.bench.servers;
