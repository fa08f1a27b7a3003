/** Finds servers, keeps connections to them and writes maps to them. Internal. */
package io.rpmem.store.cluster;
