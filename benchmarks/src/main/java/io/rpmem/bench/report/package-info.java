/** Stored results, and the tables, charts and pages made from them. Internal. */
package io.rpmem.bench.report;
