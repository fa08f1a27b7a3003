/** Hands out blocks of libpmemobj pools, and of overflow files when those are full. Internal. */
package io.rpmem.store.pool;
