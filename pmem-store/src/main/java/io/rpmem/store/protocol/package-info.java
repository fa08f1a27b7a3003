/** The messages between a reader and a store. Internal. */
package io.rpmem.store.protocol;
