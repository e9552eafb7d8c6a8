/* What apcu_cache_info() counts, from the cache's statistics and in constant time. */
#include "extension.h"

#define SAMPLE_KEYS 1024

static struct activity activity_of(const struct larder_stats *stats, uint64_t since)
{
    return (struct activity){
        .count = {[ACTIVITY_HITS] = stats->hits,
                  [ACTIVITY_MISSES] = stats->misses,
                  [ACTIVITY_INSERTS] = stats->writes,
                  /* APCu counts each time that it is full, and monitors alert on any. */
                  [ACTIVITY_EXPUNGES] = stats->evictions + stats->refused_full},
        .since = since,
    };
}

/*
 * Estimates this user's share of the gauges, which cover all users. A scan is in hash order, so its
 * first keys are a random sample. If the scan ends within the sample, the figures are exact.
 */
static struct contents own_share(struct larder *cache, struct contents all)
{
    struct contents own = {0};
    struct larder_item item;
    uint64_t cursor = 0;
    struct key key;

    for (unsigned seen = 0; seen < SAMPLE_KEYS; seen++) {
        if (!succeeded(larder_scan(cache, &cursor, key.bytes, &key.len, &item)))
            return own;
        if (key_is_own(&key)) {
            own.entries++;
            own.bytes += item.footprint;
        }
    }
    double scale = (double)all.entries / SAMPLE_KEYS;
    return (struct contents){(uint64_t)((double)own.entries * scale),
                             MIN((uint64_t)((double)own.bytes * scale), all.bytes)};
}

bool figures_read(struct larder *cache, struct activity *activity, struct contents *contents)
{
    struct larder_stats stats;
    uint64_t since;

    /* The default cache is cleared per user, so the baseline is kept here, not by the library. */
    if (APCU_G(prefix_len)) {
        struct larder_info info = {0};

        if (!succeeded(larder_info(cache, &info)) || !succeeded(larder_stats(cache, &stats)))
            return false;
        *activity = activity_of(&stats, info.created);
        user_deduct(APCU_G(user), activity);
    } else {
        if (!succeeded(larder_stats_since_clear(cache, &stats, &since)))
            return false;
        *activity = activity_of(&stats, since);
    }

    *contents = (struct contents){stats.items, stats.item_bytes};
    if (APCU_G(prefix_len) && users_are_several())
        *contents = own_share(cache, *contents);
    return true;
}

void figures_restart(struct larder *cache)
{
    struct larder_stats stats;

    if (!succeeded(larder_stats(cache, &stats)))
        return;
    struct activity total = activity_of(&stats, 0);
    user_restart(APCU_G(user), &total);
}
