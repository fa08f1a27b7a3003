/**
 * One-sided transfers between processes. A {@link io.rpmem.transport.RegionServer} exposes memory,
 * a {@link io.rpmem.transport.RegionClient} reads it, and a {@link io.rpmem.transport.ReadRing}
 * shares one bounded buffer among many readers. Internal.
 */
package io.rpmem.transport;
