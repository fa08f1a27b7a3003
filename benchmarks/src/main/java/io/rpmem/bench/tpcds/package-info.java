/** TPC-DS tables, queries and answers. Internal. */
package io.rpmem.bench.tpcds;
