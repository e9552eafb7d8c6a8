#include "sampling/hot.h"

#include <stdlib.h>

#include "base/clock.h"
#include "sampling/subregion.h"

#define HALF_LIFE (5 * SECOND)
#define WAYS (CACHE_LINE / sizeof(struct hot_counter))
/* A key that hits has its name kept only if it gets at least one in this many reads. */
#define NAMED_SHARE 256

struct name {
    uint64_t hash, check, key_len;
    unsigned char start[2 * CACHE_LINE - 3 * sizeof(uint64_t)];
};

/* The subregion: this header, then the names in a quarter of it, then the counters. */
struct hot {
    uint64_t reads;
    uint64_t faded_at;
    uint64_t time; /* The decayed period that the counts span, up to faded_at. */
    alignas(CACHE_LINE) struct name names[];
};

static struct hot *hot_of(const struct arena *arena)
{
    return subregion_at(arena, SUBREGION_HOT);
}

static size_t name_count(const struct arena *arena)
{
    return subregion_bytes(arena, SUBREGION_HOT) / 4 / sizeof(struct name);
}

/* The first of the WAYS places for a name. */
static struct name *names_for(const struct arena *arena, uint64_t hash)
{
    return &hot_of(arena)->names[subregion_pick(hash << 16, name_count(arena) / WAYS) * WAYS];
}

static struct hot_counter *counters_of(const struct arena *arena, size_t *count)
{
    *count = (subregion_bytes(arena, SUBREGION_HOT) - sizeof(struct hot) -
              name_count(arena) * sizeof(struct name)) /
             sizeof(struct hot_counter);
    return (struct hot_counter *)(hot_of(arena)->names + name_count(arena));
}

static uint64_t check_of(const struct arena *arena, const struct name *name)
{
    return arena_hash(arena, name->start, sizeof name->start) ^ name->hash ^ name->key_len;
}

static struct hot_counter *bucket_for(const struct arena *arena, uint64_t hash)
{
    size_t count;
    struct hot_counter *counters = counters_of(arena, &count);

    return counters + subregion_pick(hash, count / WAYS) * WAYS;
}

static uint64_t reads_of(const struct arena *arena, uint64_t hash)
{
    const struct hot_counter *bucket = bucket_for(arena, hash);

    for (size_t way = 0; way < WAYS; way++)
        if (shared_load(&bucket[way].hash) == hash)
            return shared_load(&bucket[way].reads);
    return 0;
}

/* Saves a key's name. It replaces only the name of a key with fewer reads. */
static void keep_name(struct arena *arena, const void *key, size_t key_len, uint64_t hash,
                      uint64_t reads)
{
    struct name *names = names_for(arena, hash), *kept = NULL;

    for (size_t way = 0; way < WAYS; way++) {
        uint64_t other = shared_load(&names[way].hash);

        if (other == hash)
            return;

        uint64_t its = reads_of(arena, other);
        if (its < reads) {
            kept = &names[way];
            reads = its;
        }
    }
    if (!kept)
        return;

    struct name name = {.hash = hash, .key_len = key_len};
    copy_part(name.start, key, 0, MIN(key_len, sizeof name.start));
    name.check = check_of(arena, &name);
    shared_write(hot_name, kept, &name, sizeof name);
}

void hot_count(struct arena *arena, const void *key, size_t key_len, uint64_t hash, bool hit,
               uint64_t weight)
{
    struct hot_counter *bucket = bucket_for(arena, hash), *least = NULL;
    uint64_t all = shared_add(hot_read, &hot_of(arena)->reads, weight), fewest = 0;

    for (struct hot_counter *counter = bucket; counter < bucket + WAYS; counter++) {
        if (shared_load(&counter->hash) == hash) {
            uint64_t sum = shared_add(hot_count, &counter->reads, weight);

            if (sum >= all / NAMED_SHARE || !hit)
                keep_name(arena, key, key_len, hash, sum);
            return;
        }

        uint64_t reads = shared_load(&counter->reads);
        if (!least || reads < fewest) {
            least = counter;
            fewest = reads;
        }
    }
    if (fewest >= weight)
        (void)shared_cas(hot_wear, &least->reads, fewest, fewest - weight);
    else if (shared_cas(hot_take, &least->reads, fewest, weight - fewest))
        shared_store(hot_rename, &least->hash, hash);
}

unsigned hot_fade(struct arena *arena, uint64_t now)
{
    struct hot *hot = hot_of(arena);
    uint64_t then = shared_load(&hot->faded_at);

    /* `then` may be after `now`, if another process decayed the counts since we read the clock. */
    if (now - then < HALF_LIFE || then - now < HALF_LIFE ||
        !shared_cas(hot_fade, &hot->faded_at, then, now))
        return 0;

    unsigned halvings = then ? (unsigned)MIN((now - then) / HALF_LIFE, 63) : 63;
    size_t count;
    struct hot_counter *counters = counters_of(arena, &count);
    for (size_t i = 0; i < count; i++)
        words_fade(&counters[i].reads, 1, halvings);
    words_fade(&hot->reads, 1, halvings);
    shared_store(hot_time, &hot->time, (shared_load(&hot->time) + now - then) >> halvings);
    return halvings;
}

uint64_t hot_reads(const struct arena *arena)
{
    return shared_load(&hot_of(arena)->reads);
}

uint64_t hot_time(const struct arena *arena)
{
    uint64_t then = shared_load(&hot_of(arena)->faded_at);

    return shared_load(&hot_of(arena)->time) + clock_now() - then;
}

static int most_read_first(const void *one, const void *other)
{
    const struct hot_counter *a = one, *b = other;

    if (a->reads != b->reads)
        return a->reads < b->reads ? 1 : -1;
    return (a->hash < b->hash) - (a->hash > b->hash);
}

/* Two processes that sample a new key at once may give it a counter each. Drop the second. */
static void drop_twins(struct hot_counter *bucket)
{
    for (size_t way = 1; way < WAYS; way++)
        for (size_t before = 0; before < way; before++)
            if (bucket[way].hash == bucket[before].hash)
                bucket[way].reads = 0;
}

struct hot_counter *hot_ranking(const struct arena *arena, size_t *count)
{
    const struct hot_counter *counters = counters_of(arena, count);
    struct hot_counter *ranking = calloc(*count, sizeof *ranking);

    if (!ranking)
        return NULL;
    shared_read(ranking, counters, *count * sizeof *ranking);
    for (size_t i = 0; i < *count; i += WAYS)
        drop_twins(&ranking[i]);
    qsort(ranking, *count, sizeof *ranking, most_read_first);
    while (*count > 0 && ranking[*count - 1].reads == 0)
        --*count;
    return ranking;
}

bool hot_name(const struct arena *arena, uint64_t hash, struct larder_hot_key *key)
{
    struct name name;
    size_t way = 0;

    do {
        if (way == WAYS)
            return false;
        shared_read(&name, names_for(arena, hash) + way++, sizeof name);
    } while (name.hash != hash || name.check != check_of(arena, &name));
    key->truncated = name.key_len > sizeof name.start;
    key->key_len = MIN(name.key_len, sizeof name.start);
    memcpy(key->key, name.start, key->key_len);
    return true;
}
