/** The messages between clients and stores. Internal. */
package io.rpmem.store.protocol;
