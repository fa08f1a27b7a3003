/** Starts Spark applications, and decides what runs in them and in what order. Internal. */
package io.rpmem.bench.harness;
