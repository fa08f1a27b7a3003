/** What the statements that we add to Spark SQL have in common. */
package org.apache.spark.sql.rpmem.command;
