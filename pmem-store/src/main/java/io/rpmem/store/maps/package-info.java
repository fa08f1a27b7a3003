/** Lays a map's runs and their index out in blocks, and keeps track of committed maps. Internal. */
package io.rpmem.store.maps;
