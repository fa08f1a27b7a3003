/** Reads the files of any Hadoop file system through a cache in the store. */
package io.rpmem.hadoop.cache;
