/**
 * Internal. Works out from Spark's events what shuffles cost, and the pool that would hold them.
 */
package io.rpmem.cli.advise;
