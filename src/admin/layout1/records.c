#include "admin/layout1/records.h"

#include "base/hash.h"

unsigned v1_tables(const struct layout1 *old)
{
    return (uint8_t)v1_word(old, V1_TABLES_SEARCHED) % V1_TABLES + 1;
}

struct v1_table v1_table(const struct layout1 *old, unsigned number)
{
    uint32_t buckets = old->geometry.buckets[number];
    uint64_t offset = old->geometry.index;

    if (number > 0) {
        uint64_t block = v1_word(old, V1_TABLE_BLOCKS + number * sizeof block);

        offset = v1_block_bytes(old, block);
        if (block < old->geometry.extension || block >= old->blocks ||
            offset + buckets * sizeof(struct v1_bucket) > old->bytes)
            return (struct v1_table){0};
    }
    return (struct v1_table){(const struct v1_bucket *)(old->base + offset), buckets};
}

uint64_t v1_hash(const struct layout1 *old, const void *key, size_t length)
{
    return XXH3_64bits_withSecret(key, length, old->identity.secret, sizeof old->identity.secret);
}

bool v1_decode(const struct layout1 *old, uint64_t location, struct v1_record *record)
{
    if (location >= old->bytes)
        return false;

    uint64_t header = v1_word(old, location);
    *record = (struct v1_record){.key_len = (uint16_t)header,
                                 .body_len = (uint16_t)(header >> 16),
                                 .kind = (uint8_t)(header >> 32),
                                 .options = (uint8_t)(header >> 40),
                                 .flags = (uint16_t)(header >> 48)};

    unsigned fields = record->options & ((1U << V1_FIELDS) - 1);
    uint32_t key_offset = 8 * (1 + (uint32_t)__builtin_popcount(fields));
    bool large = record->options & V1_LARGE;
    record->size = roundup(key_offset + record->key_len + record->body_len, 8);
    if (location + record->size > old->bytes || record->key_len > LARDER_KEY_MAX ||
        (record->kind == V1_CHUNK ? record->key_len != 8 || large : record->kind > LARDER_ZSET) ||
        (large && record->body_len < sizeof(struct v1_descriptor)))
        return false;
    record->key = old->base + location + key_offset;
    record->body = record->key + record->key_len;
    for (; fields; fields &= fields - 1)
        record->field[__builtin_ctz(fields)] = v1_word(old, location += 8);
    return true;
}

static bool slot_still(const struct v1_snapshot *snapshot)
{
    return ((shared_acquire(snapshot->slot) ^ snapshot->word) & ~V1_WARMTH) == 0;
}

bool v1_intact(const struct layout1 *old, const struct v1_snapshot *snapshot)
{
    shared_read_fence();
    return v1_segment_version(old, snapshot->segment) == snapshot->version;
}

bool v1_unchanged(const struct layout1 *old, const struct v1_snapshot *snapshot)
{
    shared_read_fence();
    return slot_still(snapshot) && v1_intact(old, snapshot);
}

bool v1_snapshot(const struct layout1 *old, const uint64_t *slot, struct v1_snapshot *snapshot)
{
    for (snapshot->slot = slot;;) {
        snapshot->word = shared_acquire(slot);

        uint64_t location = V1_LOCATION(snapshot->word);
        if (!snapshot->word || snapshot->word & V1_TENTATIVE || location >= old->bytes)
            return false;
        snapshot->segment = (uint32_t)(location >> old->geometry.shift);
        snapshot->version = v1_segment_version(old, snapshot->segment);
        if (!slot_still(snapshot))
            continue;

        bool sound = v1_decode(old, location, &snapshot->record);
        if (v1_intact(old, snapshot))
            return sound;
    }
}

static uint32_t spread(uint32_t hash, uint32_t range)
{
    return (uint32_t)((uint64_t)hash * range >> 32);
}

typedef bool match_fn(const struct layout1 *old, const uint64_t *slot, uint64_t wanted, void *arg);

/* Gives the first slot with the hash's tag that matches, by double hashing in each table. */
static const uint64_t *search(const struct layout1 *old, uint64_t hash, match_fn *matches,
                              uint64_t wanted, void *arg)
{
    uint64_t tag = MAX(hash >> 48, UINT64_C(1));

    for (unsigned number = 0; number < v1_tables(old); number++) {
        struct v1_table table = v1_table(old, number);
        uint64_t at = spread((uint32_t)hash, table.buckets);
        uint32_t stride = 1 + spread((uint32_t)(hash >> 16), table.buckets - 1);

        for (unsigned step = 0; table.buckets && step < V1_PROBE_MAX; step++) {
            const struct v1_bucket *bucket = &table.bucket[at];

            for (const uint64_t *slot = bucket->slot; slot < bucket->slot + V1_SLOTS; slot++)
                if (shared_load(slot) >> 48 == tag && matches(old, slot, wanted, arg))
                    return slot;
            if (!shared_load(&bucket->overflow))
                break;
            at = (at + stride) % table.buckets;
        }
    }
    return NULL;
}

static bool points_to(const struct layout1 *old, const uint64_t *slot, uint64_t location, void *arg)
{
    (void)old, (void)arg;
    return V1_LOCATION(shared_load(slot)) == location;
}

const uint64_t *v1_locate(const struct layout1 *old, uint64_t hash, uint64_t location)
{
    return search(old, hash, points_to, location, NULL);
}

static bool has_chunk(const struct layout1 *old, const uint64_t *slot, uint64_t id, void *arg)
{
    struct v1_snapshot *chunk = arg;

    while (v1_snapshot(old, slot, chunk)) {
        bool match =
            chunk->record.kind == V1_CHUNK && shared_equal(chunk->record.key, &id, sizeof id);

        if (v1_intact(old, chunk))
            return match;
    }
    return false;
}

bool v1_find_chunk(const struct layout1 *old, uint64_t id, struct v1_snapshot *chunk)
{
    return search(old, v1_hash(old, &id, sizeof id), has_chunk, id, chunk);
}
