/** What our uses of Hadoop's file systems share. */
package io.rpmem.hadoop;
