/* An output file that only its owner can read, and that appears atomically once it is complete. */
#ifndef CLI_OUTFILE_H
#define CLI_OUTFILE_H

#include <stdio.h>

struct outfile {
    FILE *file;
    int fd;
    const char *name; /* For messages. */
    char *path;       /* Its final path, or NULL for a pipe or a device, written directly. */
};

/* "-" is standard output. Refuses a terminal, and the file of a cache. */
struct outfile outfile_open(const char *path);

/* Puts the file in place, durably. If the process ends before this, nothing has changed. */
void outfile_commit(struct outfile *out);

/* Opens an unnamed temporary file in $TMPDIR or /var/tmp, to write and read back. */
FILE *spool_open(void);

#endif
