#include "phases.h"

#include <math.h>
#include <stdlib.h>

#include "keys.h"
#include "options.h"
#include "util.h"

enum { REQUESTS_PER_KEY = 4, BATCH = 256, MIX_LEAST = 32, MIX_MOST = 32 * KIB };

const struct phase phases[PHASES] = {
    {"100 B", 100, 85, false},     {"10 KiB", 10 * KIB, 96, false},     {"32 B", 32, 73, false},
    {"33,000 B", 33000, 0, false}, {"1 KiB", KIB, 95, false},           {"1 MiB", MIB, 94, false},
    {"Mixed", 0, 94, false},       {"100 B with a TTL", 100, 82, true}, {"33 B", 33, 0, false},
    {"101 B", 101, 0, false},
};

struct working_set {
    uint64_t first_key, count;
    uint32_t value_size;
    char *keys;
    struct request batch[BATCH];
};

/* In the mixed phase, sizes are log-uniform. */
static uint32_t value_size(const struct working_set *set, uint64_t key)
{
    if (set->value_size)
        return set->value_size;
    double spread = fmod((double)key * 0.6180339887, 1);
    return (uint32_t)(MIX_LEAST * pow((double)MIX_MOST / MIX_LEAST, spread));
}

static void ask(struct working_set *set, size_t position, uint64_t key)
{
    char *text = set->keys + position * options.key_size;
    key_encode(text, set->first_key + key);
    set->batch[position] = (struct request){text, options.key_size, value_size(set, key)};
}

double phase_run(struct store *store, size_t phase)
{
    struct working_set set = {.first_key = (uint64_t)phase << 40,
                              .value_size = phases[phase].value_size,
                              .keys = keys_allocate(BATCH)};
    for (uint64_t bytes = 0; bytes < store->size / 4 * 5; set.count++)
        bytes += options.key_size + value_size(&set, set.count);

    void *client = store_connect(store);
    struct zipf *uniform = zipf_new(set.count, 0);
    for (uint64_t left = REQUESTS_PER_KEY * set.count; left > 0;) {
        size_t count = 0;
        for (; count < BATCH && left > 0; left--)
            ask(&set, count++, zipf_draw(uniform));
        store_serve(store, client, set.batch, count);
    }

    uint64_t held = 0;
    for (uint64_t key = 0; key < set.count;) {
        size_t count = 0;
        while (count < BATCH && key < set.count)
            ask(&set, count++, key++);
        held += store_held(store, client, set.batch, count);
    }
    zipf_free(uniform);
    store_disconnect(store, client);
    free(set.keys);
    return 100.0 * (double)held / (double)store->size;
}
