/** Internal. The driver's part when map output lives on servers, under node or pool. */
package org.apache.spark.shuffle.rpmem.driver;
