/* Sets. Each function on a collection is an attempt at the public call of a like name. */
#ifndef TYPES_SET_H
#define TYPES_SET_H

#include "types/table.h"

enum larder_status set_add(struct collection *it);
enum larder_status set_pop(struct collection *it, uint64_t count);
enum larder_status set_sample(struct collection *it, int64_t count);

/* Sets the reserve of each finished member to whether the set has it. */
enum larder_status set_mark(struct collection *it, struct larder_members *members);

/* Keeps the members that have this mark. */
void set_keep_marked(struct larder_members *members, bool mark);

/* Keeps one of each finished member. */
void set_drop_repeats(struct larder_members *members);

#endif
