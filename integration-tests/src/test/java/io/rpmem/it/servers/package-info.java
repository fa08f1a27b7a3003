/** Internal. Runs servers, ZooKeeper and the network between them, and breaks them from outside. */
package io.rpmem.it.servers;
