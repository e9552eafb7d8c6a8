/* Decoding an item's value. Each record is copied out and validated before it is parsed. */
#ifndef ADMIN_LAYOUT1_VALUES_H
#define ADMIN_LAYOUT1_VALUES_H

#include "admin/layout1/records.h"

#define V1_NODE_MAX 1024
#define V1_HEIGHT_MAX 16

/* The copy of a record's body. */
struct v1_body {
    size_t length;
    bool compressed;
    unsigned char bytes[UINT16_MAX];
};

/* The workspace for reading one item. It is too big for the stack. */
struct v1_reader {
    const struct layout1 *old;
    struct transit *item;
    struct pace *pace;

    /* The caller sets these for each item. */
    bool large;
    uint64_t key_hash;
    struct v1_body head; /* The item's own record. */

    struct v1_descriptor descriptor;
    uint64_t bytes_left; /* Counts down descriptor.bytes, to end a cycle caused by damage. */
    struct v1_body chunk;
    unsigned char nodes[V1_HEIGHT_MAX][V1_NODE_MAX]; /* The path to a leaf, by level. */
};

void v1_copy_body(struct v1_body *body, const struct v1_record *record);

/*
 * Fills in the item's contents. Returns LARDER_CORRUPT, with no message, if a chunk is missing or
 * malformed. That is damage only if the item has not changed meanwhile.
 */
enum larder_status v1_read_value(struct v1_reader *reader);

#endif
