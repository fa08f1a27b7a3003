/** Internal. The long run of {@code scripts/soak}: applications, kills, and a watch for growth. */
package io.rpmem.it.soak;
