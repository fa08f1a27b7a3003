/** Internal. Black-box tests of the built jar on a real Spark. */
package io.rpmem.it;
