#include "survey/prefixes.h"

#include <bsd/stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "cli/command.h"

struct prefixes *prefixes_new(const char *separators, uint64_t depth)
{
    struct prefixes *prefixes = allocated(calloc(1, sizeof *prefixes));

    for (; *separators; separators++)
        prefixes->is_separator[(unsigned char)*separators] = true;
    prefixes->depth = depth;
    arc4random_buf(&prefixes->seed, sizeof prefixes->seed);
    return prefixes;
}

static size_t prefix_length(const struct prefixes *prefixes, struct dump_bytes key)
{
    const unsigned char *bytes = key.bytes;
    size_t length = 0;
    uint64_t parts = 0;
    bool is_word = false;

    for (size_t i = 0; i < MIN(key.length, PREFIX_MAX) && parts < prefixes->depth; i++) {
        if (prefixes->is_separator[bytes[i]]) {
            length = is_word || parts == 0 ? i + 1 : length;
            parts += is_word;
            is_word = false;
        } else {
            is_word |= bytes[i] < '0' || bytes[i] > '9';
        }
    }
    return length;
}

/* The slot that names a prefix, or the empty one that would. */
static uint16_t *slot_of(struct prefixes *prefixes, uint32_t hash, const void *bytes, size_t length)
{
    for (size_t i = hash;; i++) {
        uint16_t *slot = &prefixes->slots[i % COUNT_OF(prefixes->slots)];

        if (*slot == 0)
            return slot;
        const struct prefix *prefix = &prefixes->all[*slot - 1];
        if (prefix->hash == hash && prefix->length == length &&
            memcmp(prefix->bytes, bytes, length) == 0)
            return slot;
    }
}

static unsigned magnitude(const struct prefix *prefix)
{
    return 63 - (unsigned)__builtin_clzll(prefix->totals.memory | 1);
}

/* A histogram by powers of two finds the median closely enough, and far faster than a sort. */
static void forget_lighter_half(struct prefixes *prefixes)
{
    size_t counts[64] = {0}, kept = 0;
    unsigned least_kept = 0;

    for (size_t i = 0; i < PREFIXES_MAX; i++)
        counts[magnitude(&prefixes->all[i])]++;
    for (size_t lighter = 0; lighter < PREFIXES_MAX / 2;)
        lighter += counts[least_kept++];

    memset(prefixes->slots, 0, sizeof prefixes->slots);
    for (const struct prefix *old = prefixes->all; old < prefixes->all + PREFIXES_MAX; old++) {
        if (magnitude(old) < least_kept)
            continue;
        prefixes->all[kept++] = *old;
        *slot_of(prefixes, old->hash, old->bytes, old->length) = (uint16_t)kept;
    }
    prefixes->count = kept;
}

void prefixes_add(struct prefixes *prefixes, struct dump_bytes key, uint64_t memory)
{
    size_t length = prefix_length(prefixes, key);

    if (length == 0)
        return;

    uint32_t hash = (uint32_t)XXH3_64bits_withSeed(key.bytes, length, prefixes->seed);
    uint16_t *slot = slot_of(prefixes, hash, key.bytes, length);
    if (*slot == 0 && prefixes->count == PREFIXES_MAX) {
        forget_lighter_half(prefixes);
        slot = slot_of(prefixes, hash, key.bytes, length);
    }
    if (*slot == 0) {
        struct prefix *fresh = &prefixes->all[prefixes->count++];

        *fresh = (struct prefix){.hash = hash, .length = (uint8_t)length};
        memcpy(fresh->bytes, key.bytes, length);
        *slot = (uint16_t)prefixes->count;
    }
    prefixes->all[*slot - 1].totals.items++;
    prefixes->all[*slot - 1].totals.memory += memory;
}

static int most_memory_first(const void *left, const void *right)
{
    const struct prefix *a = left, *b = right;

    if (a->totals.memory == b->totals.memory)
        return memcmp(a->bytes, b->bytes, PREFIX_MAX);
    return a->totals.memory > b->totals.memory ? -1 : 1;
}

void prefixes_sort(struct prefixes *prefixes)
{
    qsort(prefixes->all, prefixes->count, sizeof *prefixes->all, most_memory_first);
}
