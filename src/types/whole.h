/* Reading and replacing all of a key at once. */
#ifndef TYPES_WHOLE_H
#define TYPES_WHOLE_H

#include "types/collection.h"

/* One attempt at larder_peek_members(): see COLLECTION_DO(). */
enum larder_status whole_give(struct collection *it, struct larder_item *item);

/* The arguments of larder_import(), once they have been checked. */
struct whole {
    enum larder_type type;
    const struct larder_member *members;
    size_t count;
    const struct larder_import_options *options;
};

/* Works as larder_import() does. The key has no overlay. */
enum larder_status whole_put(struct arena *arena, const struct key *key, const struct whole *whole);

#endif
