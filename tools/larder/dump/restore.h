/* The two passes of a restore: the first changes nothing, and the second stores. */
#ifndef DUMP_RESTORE_H
#define DUMP_RESTORE_H

#include <stdio.h>
#include <sys/types.h>

#include "dump/format.h"

/* A dump that has been read to its end, and can be read again. The caller closes its file. */
struct verified {
    FILE *file;
    off_t start;
    const char *name;
    struct dump_origin origin;
    uint64_t items, longest; /* The bytes of memory that its largest value needs. */
};

struct outcome {
    uint64_t stored, expired, kept, refused;
};

/* Fails unless the entire dump is valid. Input that cannot be read twice is copied to a file. */
struct verified restore_verify(const char *path);

/* Goes on past items that do not fit, and names the first few. */
struct outcome restore_store(struct larder *cache, const struct verified *dump,
                             enum larder_when when);

#endif
