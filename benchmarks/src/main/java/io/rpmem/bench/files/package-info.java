/** Moves large files through Hadoop file systems, and bytes through a bare socket. */
package io.rpmem.bench.files;
