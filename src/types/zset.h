/* Sorted sets. Each function is an attempt at the public calls of a like name. No score is NaN. */
#ifndef TYPES_ZSET_H
#define TYPES_ZSET_H

#include "types/table.h"

/* An order is a number that sorts as its score does. */
uint64_t zset_order_of(double score);
double zset_score_of(uint64_t order);

enum larder_status zset_add(struct collection *it, unsigned flags);

/* The given member's score is what to add. */
enum larder_status zset_incr(struct collection *it, unsigned flags, double *score);

enum larder_status zset_score(struct collection *it, const struct text *member, double *score);
enum larder_status zset_rank(struct collection *it, const struct text *member, enum side from);
enum larder_status zset_remove_given(struct collection *it);
enum larder_status zset_scan(struct collection *it, uint64_t cursor, uint64_t count);
enum larder_status zset_pop(struct collection *it, enum side side, uint64_t count);

/* The members between two indexes, counted from one side. */
struct run zset_run(const struct collection *it, int64_t start, int64_t stop, enum side from);

/* The members that have these scores. */
struct run zset_scored(struct collection *it, const struct larder_scores *scores);

/* What an offset and a limit leave of a run, counted from one side. */
struct run run_limit(struct run run, int64_t offset, int64_t limit, enum side from);

enum larder_status zset_give(struct collection *it, struct run run, enum side from);
enum larder_status zset_remove_run(struct collection *it, struct run run);

/* Are a large one's two trees agreed on an entry of the hashed tree? */
bool zset_agrees(struct collection *it, const struct entry *entry);

#endif
