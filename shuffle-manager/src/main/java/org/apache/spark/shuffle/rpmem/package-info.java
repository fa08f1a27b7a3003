/**
 * The public surface: the manager that Spark loads, and the interfaces that a key ordering may
 * implement. Every package below this one is internal.
 */
package org.apache.spark.shuffle.rpmem;
