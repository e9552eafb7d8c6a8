/* Storing complete items, packed as densely as possible, in an arena that nobody else can see. */
#ifndef ADMIN_COPY_IMPORT_H
#define ADMIN_COPY_IMPORT_H

#include "admin/copy/transit.h"
#include "types/body.h"
#include "types/build.h"

/* The workspace for storing one item. It is too big for the stack. The owner frees `ranked`. */
struct importer {
    struct write write;
    const struct transit *item;
    struct pace *pace;

    struct ranked *ranked;
    size_t ranked_capacity;
    struct build build;
    unsigned char body[PACKED_MAX];
};

/*
 * Each stores the draft under the write's key, which is absent, with the item's contents as its
 * value. No limit on the size of one value applies. A collection that is empty, or has a member
 * twice or a score that is NaN, returns LARDER_CORRUPT with no message.
 */
enum larder_status import_string(struct importer *job, struct record *draft);
enum larder_status import_collection(struct importer *job, struct record *draft);

#endif
