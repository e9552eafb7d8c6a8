/* Filling a cache, and summing up what it holds, through the public calls of either release. */
#ifndef UPGRADE_CONTENTS_H
#define UPGRADE_CONTENTS_H

#include "upgrade/release.h"

#define HOUR_MS UINT64_C(3600000)

/* Adds members numbered from `first` on, of so many bytes, to a collection of any type. */
enum larder_status add_members(struct client client, enum larder_type type, const char *key,
                               uint64_t first, uint64_t count, size_t length);

/* Stores about 2 MiB: every type, small and large, with and without each attribute. */
void fill_with_everything(struct client client);

/* Ways for a cache to be full. */
enum filler {
    FILLER_TINY,
    FILLER_MEDIUM,
    FILLER_HUGE,
    FILLER_SMALL_COLLECTIONS,
    FILLER_HUGE_COLLECTIONS,
    FILLER_BLOBS,
    FILLER_COUNT
};

/* Writes until the cache refuses, or has evicted as many items as it holds. */
void fill_to_the_brim(struct client client, enum filler filler);

struct inventory {
    uint64_t items;
    uint64_t digest; /* Of keys, types, flags, notes, values and whether there is a TTL. */
};

struct inventory inventory_of(struct client client);

/* Asserts that a cache of this release holds just this, and is sound. */
void assert_holds(struct larder *cache, struct inventory expected);

#endif
