/* A stream whose writing a thread does, so that the kernel's work overlaps the command's. */
#ifndef CLI_RELAY_H
#define CLI_RELAY_H

#include <stdio.h>

/*
 * A failure shows in a later write or in fclose(), which waits until everything is written and
 * leaves fd open. A file's pages are sent on to the disk early, so that fsync() has little left,
 * and are then dropped, so that a large file does not crowd the page cache.
 */
FILE *relay_open(int fd);

#endif
