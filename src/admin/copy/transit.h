/*
 * An item in transit between two arenas: on the heap, in a form that belongs to no layout. A source
 * walks its arena and offers each item to a visitor.
 *
 *   a string's contents      | its plain bytes |
 *   a spilled string's       | its stub |
 *   a collection's contents  | name length: 4 | value length: 4 | name | value |  for each member
 *
 * A hash's members have both texts, a set's only a name, and a list's only a value. In a sorted
 * set the value is the score, as a double.
 */
#ifndef ADMIN_COPY_TRANSIT_H
#define ADMIN_COPY_TRANSIT_H

#include <larder.h>

struct transit {
    enum larder_type type;
    uint16_t flags;
    uint64_t deadline, token, note; /* Each is 0 if the item has none. */
    uint64_t footprint;             /* The bytes that it took in the source's log. */
    unsigned queue, heat;           /* The policy's. */
    bool read;                      /* It has had a hit. */
    bool copy;                      /* It can be computed again. */
    bool compressed;                /* Some of the string was stored compressed. */
    bool spilled;                   /* The string's value stays on the disk. */
    bool lost;                      /* Or it has left the disk, and the item is to be evicted. */
    size_t key_len;
    unsigned char key[LARDER_KEY_MAX];

    unsigned char *contents; /* Reused from item to item. Its owner frees it. */
    size_t length, capacity;
    uint64_t members;
};

struct transit_member {
    const unsigned char *name, *value;
    uint32_t name_len, value_len;
};

/* Empties the contents. */
static inline void transit_clear(struct transit *item)
{
    item->length = item->members = 0;
    item->compressed = false;
}

/* Lengthens the contents, and gives the new bytes for the caller to fill. */
enum larder_status transit_extend(struct transit *item, size_t bytes, unsigned char **added);

/* Appends a member, and gives the place of its name, which its value follows. */
enum larder_status transit_add_member(struct transit *item, uint32_t name_len, uint32_t value_len,
                                      unsigned char **texts);

/* Decodes the member that starts here, and returns where the next one does. */
const unsigned char *transit_member(const unsigned char *start, struct transit_member *member);

/* Reports the progress of a long job, which may be cancelled. */
struct pace {
    bool (*progress)(void *arg); /* May be NULL. Returns false to cancel. */
    void *arg;
    uint64_t work; /* Since the last report. */
    bool cancelled;
};

/* Counts one step that handled `bytes`. Returns LARDER_CHANGED once the job is cancelled. */
enum larder_status pace_step(struct pace *pace, size_t bytes);

struct visitor {
    struct transit *item;
    struct pace *pace;

    /* Sees the item without its contents, expired or not. Returns true to have them loaded. */
    bool (*wants)(struct visitor *visitor);

    /* Sees the item with its contents. Any status but LARDER_OK ends the walk. */
    enum larder_status (*take)(struct visitor *visitor);
};

/* A segment of a source, with a number that is lower the older it is. */
struct aged_segment {
    uint64_t sequence;
    uint32_t segment;
};

/* An open segment counts as newer than any that is sealed. */
static inline struct aged_segment segment_aged(uint32_t segment, uint64_t sequence, bool open)
{
    return (struct aged_segment){sequence | (uint64_t)open << 63, segment};
}

/* Puts the oldest first. */
void segments_sort(struct aged_segment *segments, size_t count);

#define fail_copy_heap()                                                                           \
    fail(LARDER_NO_MEMORY, "the heap has no room to copy the cache's items; raise the process's "  \
                           "memory limit")

#endif
