/* Sets. Each function that takes a collection is one attempt: see COLLECTION_DO(). */
#ifndef TYPES_SET_H
#define TYPES_SET_H

#include "types/table.h"

enum larder_status set_add(struct collection *it);
enum larder_status set_pop(struct collection *it, uint64_t count);

/* Marks each member, in its reserve[0], with whether the set has it. Follows members_finish(). */
enum larder_status set_mark(struct collection *it, struct larder_members *members);

/* Keeps only the members whose mark equals `mark`, and clears their marks. */
void set_keep_marked(struct larder_members *members, bool mark);

/* Sorts the members and removes duplicates. Follows members_finish(). */
void set_drop_repeats(struct larder_members *members);

#endif
