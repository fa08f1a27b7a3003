/**
 * Internal. Sorts and merges stored records by their keys' bytes, on a server and for its reader.
 */
package io.rpmem.store.sort;
