/* What the writer and the reader of a dump agree on. docs/dump-format.md is the specification. */
#ifndef DUMP_FORMAT_H
#define DUMP_FORMAT_H

#include <larder.h>

#define DUMP_MAGIC "\x89larder\n"

enum {
    DUMP_MAGIC_BYTES = sizeof DUMP_MAGIC - 1,
    DUMP_VERSION = 1,
    DUMP_BLOCK_MAX = 128 << 10,
    DUMP_TEXT_MAX = 255, /* A property's name or value. */
    DUMP_TYPES = LARDER_ZSET + 1,
};

/* What comes next in a list of properties, of items or of members. */
enum dump_mark {
    DUMP_END = 0,
    DUMP_MORE = 1,
    DUMP_VOID = 2, /* Ends a collection that is to be ignored. Only 0.1.0 writes it. */
};

/* The cache that a dump was taken of. */
struct dump_origin {
    char name[DUMP_TEXT_MAX + 1], policy[DUMP_TEXT_MAX + 1];
    uint64_t taken_ms; /* Since 1970. */
    uint64_t events_size, compress_above;
    struct larder_stats stats;
};

struct dump_bytes {
    const void *bytes;
    size_t length;
};

struct dump_item {
    struct dump_bytes key;
    enum larder_type type;
    uint16_t flags;
    uint64_t note;
    uint64_t deadline_ms; /* Since 1970, or 0 for none. */
    uint64_t footprint;
    uint64_t length;   /* A string's bytes, or a collection's members. */
    const void *value; /* A string's. */
};

/* The value is a hash field's, or a score as a little-endian double. Otherwise it is empty. */
struct dump_member {
    struct dump_bytes name, value;
};

#endif
