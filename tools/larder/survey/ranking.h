/* The top keys of a stream by weight, in memory proportional to the limit. */
#ifndef SURVEY_RANKING_H
#define SURVEY_RANKING_H

#include "dump/format.h"

struct ranked {
    uint64_t weight;
    struct dump_bytes key;
    struct larder_item item;
    uint64_t database;
};

/* Set the limit, and zero the rest. */
struct ranking {
    size_t limit;
    struct ranked *keys;
    size_t count, capacity;
    uint64_t min_weight; /* A lighter key cannot get in. */
};

void ranking_add(struct ranking *ranking, uint64_t weight, struct dump_bytes key,
                 const struct larder_item *item, uint64_t database);

/* Leaves at most `limit` keys, the heaviest first. */
void ranking_settle(struct ranking *ranking);

void ranking_free(struct ranking *ranking);

#endif
