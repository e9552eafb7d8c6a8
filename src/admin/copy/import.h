/* Storing whole items, as densely as they go, in an arena that nobody else can see. */
#ifndef ADMIN_COPY_IMPORT_H
#define ADMIN_COPY_IMPORT_H

#include "admin/copy/transit.h"
#include "tree/bulk.h"
#include "types/body.h"

/* A member of the collection that is being stored, as a tree orders it. */
struct ranked {
    uint64_t order;
    const unsigned char *start; /* For transit_member(). */
    uint64_t name_blob;         /* Once its name has been stored as one. */
};

/* What storing one item takes. It is too big for the stack. The owner frees `ranked`. */
struct importer {
    struct write write;
    const struct transit *item;
    struct pace *pace;

    struct ranked *ranked;
    size_t ranked_capacity;
    struct txn txn;
    struct node leaf, ends[2];
    unsigned char body[PACKED_MAX];
};

/*
 * Each gives the write's absent key the draft, with the item's contents for its value. No limit on
 * the size of one value applies. A collection that is empty, or has a member twice or a score that
 * is no number, gives LARDER_CORRUPT with no message.
 */
enum larder_status import_string(struct importer *job, struct record *draft);
enum larder_status import_collection(struct importer *job, struct record *draft);

#endif
