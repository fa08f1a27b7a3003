/** Indexes that let a scan skip files: their statements, their files and their look-ups. */
package org.apache.spark.sql.rpmem.index;
