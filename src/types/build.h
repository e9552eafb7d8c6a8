/* Building a new collection from all of its members at once, in nodes that are full. */
#ifndef TYPES_BUILD_H
#define TYPES_BUILD_H

#include "types/collection.h"

/* A member, as a tree orders it. */
struct ranked {
    uint64_t order;
    const void *place;  /* For read(). */
    uint64_t name_blob; /* Its name's blob, once that has been stored, or 0. */
};

struct build_input {
    enum larder_type type;
    size_t count; /* At least 1. No score is NaN. */

    /* Decodes the member at a place, and returns the place of the next, which is higher. */
    const void *(*read)(enum larder_type type, const void *place, struct larder_member *member);
    const void *first;

    /* Called for each small piece of work. Any status but LARDER_OK ends the build. */
    enum larder_status (*step)(void *arg);
    void *arg;

    uint64_t bytes_max;    /* The most that the chunks may take. */
    struct ranked *ranked; /* Workspace for `count` members. A list needs none. */
};

struct build {
    const struct build_input *input;
    size_t length; /* Fewer than were given, if a name was repeated. The last of those is kept. */
    struct txn txn;
    struct node leaf, ends[2];
    unsigned char body[HEAD_BODY_MAX];
};

/*
 * Adds any chunks to the write, and gives the draft a body that lasts as long as `build`. The
 * caller then publishes the draft, or abandons the chunks. LARDER_TOO_BIG comes with no message.
 */
enum larder_status build_collection(struct build *build, const struct build_input *input,
                                    struct write *write, struct record *draft);

/* A lower bound on the bytes that a member takes in a large collection. */
uint64_t build_member_bytes(enum larder_type type, const struct larder_member *member);

#endif
