/* Where the log's bytes are, from one pass over the segment table. */
#ifndef LOG_USAGE_H
#define LOG_USAGE_H

#include "log/segment.h"

/* The part of `live` that is not `payload` is headers and padding. */
struct usage {
    uint64_t items, payload, live, dead, free;
    uint64_t stubs; /* The part of the items that is in segments of stubs. */
};

void log_usage(struct arena *arena, struct usage *usage);

#endif
