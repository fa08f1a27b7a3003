/** The file system {@code rpmem://}: a tree in ZooKeeper, and blocks on the pool's servers. */
package io.rpmem.hadoop.fs;
