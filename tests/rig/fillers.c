#include "rig/fillers.h"

#include <inttypes.h>

#define LONGEST 5000

static uint64_t count;
static unsigned char pattern[LONGEST + 1024];

static size_t length_of(uint64_t n)
{
    return n % 16 == 2 || n % 32 == 5 ? LONGEST - n % 1000 : 200 + n * 37 % 1000;
}

static uint64_t ttl_of(uint64_t n)
{
    return n % 8 == 2 ? 0 : n % 8 == 5 ? BRIEF_MS : LONG_MS + n;
}

static const unsigned char *value_of(uint64_t n)
{
    return pattern + n % 1021;
}

static size_t store(struct larder *cache, uint64_t n)
{
    OK(larder_set(cache, KEY(n), value_of(n), length_of(n), ttl_of(n)));
    return length_of(n) + ITEM_KEY_LEN;
}

static bool fetch(struct larder *cache, uint64_t n)
{
    unsigned char value[LONGEST];
    size_t length;
    enum larder_status status = larder_get(cache, KEY(n), value, sizeof value, &length);

    if (status == LARDER_MISS)
        return false;
    OK(status);
    if (length != length_of(n) || memcmp(value, value_of(n), length) != 0)
        ck_abort_msg("filler %" PRIu64 " has wrong bytes", n);
    return true;
}

void fillers_start(struct larder *cache, uint64_t bytes)
{
    pattern_fill(pattern, sizeof pattern, 0);
    count = 0;
    for (uint64_t stored = 0; stored < bytes; count++)
        stored += store(cache, count);
}

void fillers_churn(struct larder *cache, uint64_t bytes)
{
    for (uint64_t stored = 0; stored < bytes;) {
        stored += store(cache, world_below(count));

        uint64_t wanted = world_below(count / 4);
        if (world_below(2) && !fetch(cache, wanted))
            stored += store(cache, wanted);
    }
}

void fillers_verify(struct larder *cache, bool kept)
{
    for (uint64_t n = 0; n < count; n++)
        if (!fetch(cache, n) && kept && !ttl_of(n))
            ck_abort_msg("filler %" PRIu64 " is lost", n);
}
