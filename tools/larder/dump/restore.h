/* The two passes of a restore: the first changes nothing, and the second stores. */
#ifndef DUMP_RESTORE_H
#define DUMP_RESTORE_H

#include <stdio.h>
#include <sys/types.h>

#include "dump/archive.h"

/* An archive that has been read to its end, and can be read again. The caller closes its file. */
struct verified {
    FILE *file;
    off_t start;
    const char *name;
    struct rdb_options options;
    struct dump_origin origin;    /* For a snapshot, with the size of a cache that would hold it. */
    struct rdb_contents snapshot; /* Zeros for a dump. */
    uint64_t items, longest;      /* The bytes of memory that its largest value needs. */
};

struct outcome {
    uint64_t stored, expired, kept, refused;
};

/*
 * Fails unless the entire archive is valid, and the options leave one database. Input that cannot
 * be read twice is copied to a file.
 */
struct verified restore_verify(const char *path, struct rdb_options options);

/* Goes on past items that do not fit, and names the first few. */
struct outcome restore_store(struct larder *cache, const struct verified *dump,
                             enum larder_when when);

#endif
