/** The Spark jobs that are measured, each with the check of its own result. Internal. */
package io.rpmem.bench.job;
