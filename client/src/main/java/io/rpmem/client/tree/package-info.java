/**
 * The directory trees of file systems in ZooKeeper, as far as both clients and servers use them.
 */
package io.rpmem.client.tree;
