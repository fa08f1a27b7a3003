/** Internal. The layouts of map output that both executors and servers read: frames and items. */
package io.rpmem.store.format;
