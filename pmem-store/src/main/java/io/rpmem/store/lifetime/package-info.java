/** Says when what a store owns may end: shared memory, threads and parts. Internal. */
package io.rpmem.store.lifetime;
