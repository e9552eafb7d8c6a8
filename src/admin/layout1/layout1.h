/*
 * Reading a cache of release 0.1.0, whose file has layout 1. This folder has its own copy of that
 * format, which never changes, and uses none of the present layout's structures.
 *
 * Processes of 0.1.0 may be writing meanwhile. Every read is validated as theirs are, and checked
 * against the file's bounds, so damage gives an error or a skipped item.
 */
#ifndef ADMIN_LAYOUT1_LAYOUT1_H
#define ADMIN_LAYOUT1_LAYOUT1_H

#include "admin/copy/transit.h"

struct layout1;

/* What options declared when they last changed a setting. 0 declares nothing. */
enum layout1_declared {
    LAYOUT1_SIZE,
    LAYOUT1_POLICY,   /* Its number plus one. */
    LAYOUT1_COMPRESS, /* UINT64_MAX for never. */
    LAYOUT1_MODE,
    LAYOUT1_DECLARED
};

struct layout1_settings {
    uint64_t size, size_min, size_max, created_size;
    unsigned policy; /* As larder_policy_name() numbers them. */
    uint64_t compress_above, events_size;
    bool sampling;
    uint64_t declared[LAYOUT1_DECLARED];
    uint64_t created, id;
    unsigned char secret[192];
    char boot[40]; /* As read from the kernel, terminated. Empty if it was unknown. */
    bool retired, followed, link_up;
    struct larder_upstream upstream; /* All zero unless it is followed. */
    uint64_t minted;                 /* No token is higher. */
};

/*
 * Maps a file read-only, as far as it reaches now. Neither keeps nor closes fd.
 *
 * Returns LARDER_INCOMPATIBLE for another layout, and LARDER_CORRUPT for a damaged header.
 */
enum larder_status layout1_open(int fd, const char *path, struct layout1 **old);
void layout1_close(struct layout1 *old);

/* Each of these four reads the file as it is now. */
void layout1_describe(const struct layout1 *old, struct layout1_settings *settings);
void layout1_stats(const struct layout1 *old, struct larder_stats *stats);

/* The policy's clock, which an item's heat may refer to. */
unsigned layout1_tick(const struct layout1 *old);

/* Changes whenever a writer has changed an item or a setting. */
uint64_t layout1_version(const struct layout1 *old);

/*
 * Offers each item, oldest segment first. Leases, cleared items and damaged ones are left out. If
 * others write meanwhile, a key that is present throughout is offered at least once, with a value
 * that it had.
 *
 * Returns LARDER_CHANGED if the file was retired or grew meanwhile, so that it must be opened
 * again, and LARDER_BUSY if writers kept replacing one large value faster than it could be read.
 */
enum larder_status layout1_walk(const struct layout1 *old, struct visitor *visitor);

/* If the file has no name left, marks it retired and frees its memory. fd is writable. */
void layout1_retire(int fd);

#endif
