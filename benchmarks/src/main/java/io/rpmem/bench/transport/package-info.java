/** Measures the transport alone against a bare C {@code fi_read} loop. Internal. */
package io.rpmem.bench.transport;
