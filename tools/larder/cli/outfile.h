/* A file that a command writes: private, and in its place whole or not at all. */
#ifndef CLI_OUTFILE_H
#define CLI_OUTFILE_H

#include <stdio.h>

struct outfile {
    FILE *file;
    int fd;
    const char *name; /* For messages. */
    char *path;       /* Where it will go, or NULL for a pipe or a device, written as it is. */
};

/* "-" is standard output. Refuses a terminal, and the file of a cache. */
struct outfile outfile_open(const char *path);

/* Puts the file in place, durably. If the process ends before this, nothing has changed. */
void outfile_commit(struct outfile *out);

/* A private file in $TMPDIR or /var/tmp, to write and read back, that has no name. */
FILE *spool_open(void);

#endif
