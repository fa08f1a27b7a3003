/** Takes the commands from a page of the manual, and types them into a shell as a user would. */
package io.rpmem.it.manual;
