/* A stream that a background thread writes, so that I/O overlaps the command's work. */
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
