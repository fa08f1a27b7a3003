/** Thin bindings to libfabric, libpmemobj and raw memory, with no policy. Internal. */
package io.rpmem.jni;
