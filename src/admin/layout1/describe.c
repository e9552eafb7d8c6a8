/* The settings and statistics. */
#include "admin/layout1/format.h"
#include "base/clock.h"

#define POLICIES 10
#define MINTED_MAX (UINT64_C(1) << 62) /* Lanes start below 2^56, so only damage is above. */

/* Order: the time is read first, so a reader who is stopped in between sees no false lapse. */
uint64_t v1_gate(const struct layout1 *old)
{
    const struct v1_header *header = v1_header(old);
    uint64_t gate = shared_acquire(&header->gate);

    if (!(gate & V1_FOLLOWED))
        return gate;

    uint64_t now = clock_now();
    return now < shared_acquire(&header->heartbeat) ? gate : gate | V1_LINK_DOWN;
}

static uint64_t size_of(const struct layout1 *old)
{
    uint64_t size = shared_load(&v1_header(old)->size);

    return MAX(LARDER_SIZE_MIN, MIN(size, old->geometry.size_max));
}

static uint64_t least_size(const struct layout1 *old)
{
    const struct v1_geometry *geometry = &old->geometry;
    uint64_t block = v1_block_bytes(old, 1);
    uint64_t overhead =
        geometry->first_segment * block + roundup(old->blocks * sizeof(struct v1_segment), block);

    return MAX(MAX(geometry->created_blocks * block / 4, LARDER_SIZE_MIN), overhead / 5 * 8);
}

/* A follower may have died while writing it, so the copy is bounded and terminated. */
static void read_upstream(const struct layout1 *old, struct larder_upstream *upstream)
{
    shared_read(upstream, old->base + old->geometry.upstream, sizeof *upstream);
    upstream->name[LARDER_UPSTREAM_MAX] = '\0';
    upstream->prefix_count = MIN(upstream->prefix_count, (uint32_t)LARDER_PREFIXES_MAX);
    for (size_t i = 0; i < LARDER_PREFIXES_MAX; i++)
        upstream->prefixes[i][LARDER_PREFIX_MAX] = '\0';
}

void layout1_describe(const struct layout1 *old, struct layout1_settings *settings)
{
    const struct v1_header *header = v1_header(old);
    uint64_t gate = v1_gate(old), policy = shared_load(&header->policy);

    memset(settings, 0, sizeof *settings);
    settings->size = size_of(old);
    settings->size_min = MIN(least_size(old), settings->size);
    settings->size_max = old->geometry.size_max;
    settings->created_size = old->identity.created_size;
    settings->policy = policy < POLICIES ? (unsigned)policy : 0;
    settings->compress_above = shared_load(&header->compress_above);
    settings->events_size = old->identity.events_size;
    settings->sampling = !v1_word(old, old->geometry.samples);
    settings->created = old->identity.created;
    settings->id = old->identity.id;
    settings->retired = gate & V1_RETIRED;
    settings->followed = gate & V1_FOLLOWED;
    settings->link_up = settings->followed && !(gate & V1_LINK_DOWN);
    memcpy(settings->secret, old->identity.secret, sizeof settings->secret);
    shared_read(settings->declared, header->declared, sizeof settings->declared);
    shared_read(settings->boot, header->boot, sizeof settings->boot - 1);
    if (settings->followed)
        read_upstream(old, &settings->upstream);
    for (unsigned lane = 0; lane < old->geometry.lanes; lane++) {
        uint64_t minted = shared_load(&v1_lane(old, lane)->minted);

        if (minted < MINTED_MAX)
            settings->minted = MAX(settings->minted, minted);
    }
}

static void sum_counters(const struct layout1 *old, struct larder_stats *stats)
{
    const struct v1_counters *rows = (const void *)(old->base + old->geometry.counters);
    const struct v1_lookups *shards = (const void *)(old->base + old->geometry.lookups);
    uint64_t sum[sizeof *stats / sizeof(uint64_t)] = {0};

    for (unsigned row = 0; row <= old->geometry.lanes; row++)
        for (unsigned stat = 0; stat < V1_STATS; stat++)
            sum[stat] += shared_load(&rows[row].value[stat]);
    memcpy(stats, sum, sizeof *stats);
    for (unsigned shard = 0; shard < old->geometry.lookup_shards; shard++) {
        stats->misses += shared_load(&shards[shard].misses);
        stats->hits += shared_load(&shards[shard].hits);
    }
}

struct log_usage {
    uint64_t items, payload, live, dead, free;
};

static struct log_usage measure_log(const struct layout1 *old, uint32_t epoch)
{
    uint64_t block = v1_block_bytes(old, 1);
    struct log_usage usage = {0};

    for (uint32_t segment = old->geometry.first_segment; segment < old->blocks; segment++) {
        const struct v1_segment *entry = v1_segment(old, segment);
        uint64_t state = shared_acquire(&entry->state);

        if (V1_PHASE(state) == V1_FREE)
            usage.free += block;
        if (!V1_IN_USE(state))
            continue;

        uint64_t dead = shared_acquire(&entry->dead), written = shared_load(&entry->written);
        if ((uint32_t)v1_segment_version(old, segment) != epoch)
            dead = written;

        uint64_t bytes = MIN(V1_BYTES(written), block), live = less(bytes, V1_BYTES(dead));
        usage.items += less(V1_ITEMS(written), V1_ITEMS(dead));
        usage.payload += MIN(less(V1_PAYLOAD(written), V1_PAYLOAD(dead)), live);
        usage.live += live;
        usage.dead += bytes - live;
        if (V1_PHASE(state) == V1_OPEN || state & V1_LOOSE)
            usage.free += block - bytes;
    }
    return usage;
}

/* Takes up to `wanted` from what is left, so that the parts sum to the size. */
static uint64_t portion(uint64_t *left, uint64_t wanted)
{
    wanted = MIN(wanted, *left);
    *left -= wanted;
    return wanted;
}

void layout1_stats(const struct layout1 *old, struct larder_stats *stats)
{
    uint64_t gate = v1_gate(old), left = size_of(old);
    struct log_usage usage = measure_log(old, (uint32_t)gate);
    uint64_t orphans =
        MIN(v1_word(old, V1_ORPHAN_BYTES) + v1_word(old, V1_ORPHAN_BYTES + 8), usage.live);

    sum_counters(old, stats);
    stats->size_bytes = left;
    stats->items = usage.items;
    stats->item_bytes = usage.live - orphans + usage.items * sizeof(uint64_t);
    stats->payload_bytes = portion(&left, less(usage.payload, orphans));
    stats->dead_bytes = portion(&left, usage.dead + orphans);
    stats->free_bytes = portion(&left, usage.free);
    stats->overhead_bytes = left;
    stats->followed = (gate & V1_FOLLOWED) != 0;
    stats->link_up = (gate & (V1_FOLLOWED | V1_LINK_DOWN)) == V1_FOLLOWED;
}

unsigned layout1_tick(const struct layout1 *old)
{
    return (uint8_t)v1_word(old, V1_TICK);
}

static uint64_t mix(uint64_t version, uint64_t word)
{
    return (version ^ version >> 32) * UINT64_C(0x9e3779b97f4a7c15) + word;
}

/* A writer puts its token in a lane before it changes anything, and raises the beat on leaving. */
uint64_t layout1_version(const struct layout1 *old)
{
    const struct v1_header *header = v1_header(old);
    uint64_t version = mix(v1_gate(old), v1_word(old, old->geometry.samples));

    version = mix(version, shared_load(&header->size));
    version = mix(version, shared_load(&header->policy));
    version = mix(version, shared_load(&header->compress_above));
    for (unsigned setting = 0; setting < LAYOUT1_DECLARED; setting++)
        version = mix(version, shared_load(&header->declared[setting]));
    for (unsigned lane = 0; lane < old->geometry.lanes; lane++) {
        version = mix(version, shared_acquire(&v1_lane(old, lane)->owner));
        version = mix(version, shared_acquire(&v1_lane(old, lane)->beat));
    }
    return version;
}
