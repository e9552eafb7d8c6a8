/*
 * The operations that tests/faults interrupts and tests/orders interleaves. To add one, define it
 * with OPERATION() in any file of this folder: the scheduler then draws it, and a scenario can name
 * it. It needs no model, since its specification is what it does when it runs alone.
 */
#ifndef RIG_OPERATION_H
#define RIG_OPERATION_H

#include "rig/sleepers.h"
#include "rig/world.h"
#include "support/cache.h"

#define KEYS 3 /* Their hashes collide. */
#define VALUE_MAX (128 * KIB)

/* A tick of the clock ends a brief lifetime, and no test outlasts a long one. */
#define BRIEF_MS UINT64_C(60000)
#define LONG_MS (BRIEF_MS * 10000000)

/* A family is the operations that make sense on one key. */
enum trait {
    STRINGS = 1 << 0,
    COUNTERS = 1 << 1,
    LEASES = 1 << 2,
    HASHES = 1 << 3,
    LISTS = 1 << 4,
    SETS = 1 << 5,
    ZSETS = 1 << 6,
    FAMILIES = (1 << 7) - 1,

    /* These are drawn only by name or by their own trait. */
    LOCKING = 1 << 15,
    RATES = 1 << 16,

    FENCES = 1 << 17, /* If it succeeds, its token is greater than all that were given before. */
    CHANGES_FILES = 1 << 14, /* It may make, remove or resize one. */
    CHAINED = 1 << 20,       /* It can tell if the cleaner has dropped a lease that nobody held. */
    FOLLOWER = 1 << 7,       /* Only one caller may run these. */
    CHORE = 1 << 8,          /* It changes no key, and must succeed. */
    LOSSY = 1 << 9,          /* Any key may vanish while it runs, or soon after. */
    WIPES = 1 << 10,         /* It removes the fillers. */
    READS_CLOCK =
        1 << 11,        /* It reads the clock before it takes effect, so no tick may overlap it. */
    TICKS = 1 << 12,    /* It moves the clock. */
    REFUSABLE = 1 << 13 /* A chore that may give LARDER_BUSY or LARDER_FULL. */
};

/* One run of an operation. Given these and the key's state, it must always do the same. */
struct act {
    struct larder *cache;
    const char *key;
    uint64_t number;         /* Differs from call to call. */
    uint64_t *token;         /* The last that this caller got for this key. */
    uint64_t seen;           /* A digest of its results, apart from the status. */
    struct sleeper *sleeper; /* For an operation that would wait, or NULL. */
};

struct operation {
    const char *name;
    unsigned traits;
    enum larder_status (*run)(struct act *act);
};

#define OPERATION(name, traits)                                                                    \
    static enum larder_status run_##name(struct act *act);                                         \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        operation_add((struct operation){#name, traits, run_##name});                              \
    }                                                                                              \
    static enum larder_status run_##name(__attribute__((unused)) struct act *act)

/* The first three arguments of most calls. */
#define SUBJECT act->cache, S(act->key)

void operation_add(struct operation operation);

/* Finds the operation named by the first word of the text. */
const struct operation *operation_named(const char *text);

/* One at random that has any of the wanted traits, and none of the unwanted. */
const struct operation *operation_draw(unsigned wanted, unsigned unwanted);

/* One family at random, in proportion to the operations that it has to itself. */
unsigned operation_draw_family(void);

/* Adds a result to the digest, if the status is LARDER_OK, and passes the status on. */
enum larder_status saw(struct act *act, enum larder_status status, const void *bytes, size_t size);

/* The same for an item and its value, which may be NULL. */
enum larder_status saw_item(struct act *act, enum larder_status status,
                            const struct larder_item *item, const void *value);

#endif
