/* The names under which a dump records its origin. */
#ifndef DUMP_PROPERTIES_H
#define DUMP_PROPERTIES_H

#include "dump/format.h"

struct dump_property {
    const char *name;
    size_t offset; /* In struct dump_origin. */
    bool is_text;  /* Otherwise it is a uint64_t, written in decimal. */
};

#define STATISTIC_PROPERTY(name, kind, help) {#name, offsetof(struct dump_origin, stats.name)},

static const struct dump_property dump_properties[] = {
    {"name", offsetof(struct dump_origin, name), true},
    {"policy", offsetof(struct dump_origin, policy), true},
    {"taken_ms", offsetof(struct dump_origin, taken_ms)},
    {"events_size", offsetof(struct dump_origin, events_size)},
    {"compress_above", offsetof(struct dump_origin, compress_above)},
    LARDER_STATS(STATISTIC_PROPERTY){NULL},
};

#endif
