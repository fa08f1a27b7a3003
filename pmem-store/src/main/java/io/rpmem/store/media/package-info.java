/** Finds out what a host offers a pool: media, free space and memory. Internal. */
package io.rpmem.store.media;
