/** Authenticated requests and replies over Netty, for metadata only. Internal. */
package io.rpmem.transport.rpc;
