/** Keeps objects as files on any Hadoop file system. */
package io.rpmem.hadoop.store;
