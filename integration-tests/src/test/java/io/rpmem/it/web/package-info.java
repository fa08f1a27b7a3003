/** Internal. Visits Spark's UI on loopback, as a browser or as a plain client. */
package io.rpmem.it.web;
