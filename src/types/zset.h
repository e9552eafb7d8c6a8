/*
 * Sorted sets. Most functions are one attempt at the matching public calls: see COLLECTION_DO(). No
 * score is NaN.
 */
#ifndef TYPES_ZSET_H
#define TYPES_ZSET_H

#include "types/table.h"

/* An order is a number that sorts as its score does. */
uint64_t zset_order_of(double score);
double zset_score_of(uint64_t order);

enum larder_status zset_add(struct collection *it, unsigned flags);

/* Adds the given member's score to the stored one. LARDER_MISS means that the flags forbade it. */
enum larder_status zset_incr(struct collection *it, unsigned flags, double *score);

enum larder_status zset_score(struct collection *it, const struct text *member, double *score);
enum larder_status zset_rank(struct collection *it, const struct text *member, enum side from);
enum larder_status zset_remove_given(struct collection *it);
enum larder_status zset_scan(struct collection *it, uint64_t cursor, uint64_t count);
enum larder_status zset_draw(struct collection *it, int64_t count);
enum larder_status zset_pop(struct collection *it, enum side side, uint64_t count);

/* The members between two indexes, counted from one side. */
struct run zset_run(const struct collection *it, int64_t start, int64_t stop, enum side from);

/* The members that have these scores. */
struct run zset_scored(struct collection *it, const struct larder_scores *scores);

/* The members between two names, given that their names are in order. */
struct run zset_named(struct collection *it, const struct larder_names *names);

/* Applies an offset and a limit, counted from one side, to a run. */
struct run run_limit(struct run run, int64_t offset, int64_t limit, enum side from);

enum larder_status zset_give(struct collection *it, struct run run, enum side from);
enum larder_status zset_remove_run(struct collection *it, struct run run);

/* Does a large sorted set's ordered tree have the member and score of this hashed entry? */
bool zset_agrees(struct collection *it, const struct entry *entry);

#endif
