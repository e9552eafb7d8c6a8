/* Collections of 10-byte members, in larder or in Redis, and jobs that work on them. */
#ifndef BENCH_MEMBERS_H
#define BENCH_MEMBERS_H

#include "peers/peer.h"
#include "race.h"

#define COLLECTION_KEY "collection"
#define THE_COLLECTION COLLECTION_KEY, sizeof COLLECTION_KEY - 1

/* "Hash", "List", "Set" or "Sorted set". */
const char *type_name(enum larder_type type);

/* A cache size that is enough for a collection of any type with `count` members. */
uint64_t size_for_members(uint64_t count);

/* Replaces the store's one collection. A hash's values have 10 bytes too. */
void members_load(struct store *store, enum larder_type type, uint64_t count);

/* Each write changes the collection, and each pair of them leaves its length as it was. */
enum command { HGET, SISMEMBER, ZSCORE, HSET, SADD_SREM, ZADD, LPUSH_RPOP, COMMANDS };

extern const struct command_row {
    const char *name;
    enum larder_type type;
    double target; /* Times Redis's rate. */
} commands[COMMANDS];

/* Sends a command for uniformly drawn members of a collection that has `count` members. */
struct job command_job(struct store *store, enum command command, uint64_t count);

#endif
