/*
 * The baseline: a private table with no synchronisation, expiry, statistics or eviction policy.
 *
 * It has open addressing, and slots of one size that hold key and value and start on a cache
 * line, so a hit touches one place in memory. It is on huge pages where the kernel gives them,
 * and is inlined into the timed loop. A forked worker that writes gets its own copy.
 */
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "harness/options.h"
#include "harness/util.h"
#include "hash.h"
#include "peer.h"

enum { CACHE_LINE = 64 };

struct slot {
    uint64_t hash; /* Odd, or 0 if the slot is empty. */
    char key_and_value[];
};

struct table {
    char *slots;
    size_t slot_size, slot_count;
    size_t vacancies; /* Items that may be added before it evicts. */
    struct hash_secret secret;
};

static void start(struct store *store)
{
    struct table *table = store->state = allocate(1, sizeof *table);
    size_t value_size = MAX(options.value_size, sizeof(int64_t)); /* It may be a counter. */
    table->slot_size = roundup(sizeof(struct slot) + options.key_size + value_size, CACHE_LINE);
    table->slot_count = store->size / table->slot_size;
    table->vacancies = table->slot_count / 4 * 3;
    hash_choose(&table->secret);
    table->slots =
        mmap(NULL, store->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table->slots == MAP_FAILED)
        err(FAILED, "cannot map the baseline's table");
    madvise(table->slots, store->size, options.small_pages ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
}

static void stop(struct store *store)
{
    struct table *table = store->state;
    munmap(table->slots, store->size);
    free(table);
}

static inline size_t home(const struct table *table, uint64_t hash)
{
    return (size_t)((hash >> 32) * table->slot_count >> 32);
}

static inline struct slot *slot_at(const struct table *table, size_t index)
{
    return (struct slot *)(table->slots + index * table->slot_size);
}

/* The key's slot or, if it has none, an empty one. A quarter of them are always empty. */
static inline struct slot *find(const struct table *table, uint64_t hash, const char *key,
                                size_t key_len)
{
    for (size_t i = home(table, hash);; i = i + 1 < table->slot_count ? i + 1 : 0) {
        struct slot *slot = slot_at(table, i);
        if (slot->hash == hash ? memcmp(slot->key_and_value, key, key_len) == 0 : !slot->hash)
            return slot;
    }
}

static inline __attribute__((always_inline)) bool get(void *client, const char *key, size_t key_len,
                                                      char *value, size_t size)
{
    const struct table *table = client;
    struct slot *slot = find(table, hash_key(&table->secret, key, key_len) | 1, key, key_len);
    if (!slot->hash)
        return false;
    memcpy(value, slot->key_and_value + key_len, size);
    return true;
}

/*
 * Once the table is full, this does the least that an evicting set could: it writes over the key's
 * first slot without a search. An empty slot stays marked empty, which keeps every search short.
 */
static inline __attribute__((always_inline)) bool set(void *client, const char *key, size_t key_len,
                                                      const char *value, size_t size)
{
    struct table *table = client;
    uint64_t hash = hash_key(&table->secret, key, key_len) | 1;
    struct slot *slot;
    if (table->vacancies) {
        slot = find(table, hash, key, key_len);
        table->vacancies -= !slot->hash;
        slot->hash = hash;
    } else {
        slot = slot_at(table, home(table, hash));
        slot->hash = hash * (slot->hash & 1);
    }
    memcpy(slot->key_and_value, key, key_len);
    memcpy(slot->key_and_value + key_len, value, size);
    return true;
}

static size_t play(void *table, const struct operations *operations)
{
    return play_with(get, set, table, operations);
}

static inline __attribute__((always_inline)) int64_t incr(void *client, const char *key,
                                                          size_t key_len)
{
    const struct table *table = client;
    struct slot *slot = find(table, hash_key(&table->secret, key, key_len) | 1, key, key_len);
    int64_t number = 0;
    if (slot->hash)
        memcpy(&number, slot->key_and_value + key_len, sizeof number);
    else
        set(client, key, key_len, (const char *)&number, sizeof number);
    number++;
    memcpy(slot->key_and_value + key_len, &number, sizeof number);
    return number;
}

static int64_t count_up(void *table, const char *key, size_t key_len, size_t times)
{
    return count_with(incr, table, key, key_len, times);
}

const struct peer baseline_peer = {.name = "baseline",
                                   .start = start,
                                   .stop = stop,
                                   .get = get,
                                   .set = set,
                                   .play = play,
                                   .count = count_up};
