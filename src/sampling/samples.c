#include "sampling/samples.h"

#include "base/clock.h"
#include "sampling/curve.h"
#include "sampling/hot.h"
#include "sampling/reuse.h"
#include "sampling/subregion.h"
#include "store/read.h"

/*
 * A sample's level is log2 of its weight. It rises by one whenever the decayed count of accesses
 * doubles, which keeps the number of samples behind that count near these targets.
 */
#define READ_SAMPLES (UINT64_C(1) << 15)
#define KEY_SAMPLES (UINT64_C(1) << 16)

#define READ_LEVEL_MIN 2
#define READ_LEVEL_MAX 24
#define KEY_LEVEL_BUSY 10 /* The highest level that traffic alone can cause. */
#define KEY_LEVEL_MAX 28
/* Lowering the level resets the sample, so do it only by this much or more. */
#define KEY_LEVEL_SLACK 4

const struct region_spec samples_region = {1, PLACE_FIXED, .fixed = 16 << 10, .share = 64,
                                           .share_max = 128 << 10};

_Static_assert(sizeof(struct sample_control) <= (size_t)CONTROL_BYTES, "it fits its subregion");

/* The count of writes, which fades along with that of the reads. */
static uint64_t *writes_of(const struct arena *arena)
{
    return subregion_at(arena, SUBREGION_WRITES);
}

static unsigned level_of(uint32_t odds)
{
    return odds ? (unsigned)__builtin_clz(odds) : 0;
}

/* The lowest level at which `count` accesses yield fewer than `samples` samples. */
static unsigned level_for(uint64_t count, uint64_t samples)
{
    return count < samples ? 0 : 64 - (unsigned)__builtin_clzll(count / samples);
}

static void set_odds(uint32_t *odds, uint32_t value)
{
    if (shared_load(odds) != value)
        shared_store(sample_odds, odds, value);
}

static unsigned key_level_wanted(const struct arena *arena)
{
    uint64_t accesses = hot_reads(arena) + shared_load(writes_of(arena));
    unsigned for_speed = level_for(accesses, KEY_SAMPLES);
    unsigned for_capacity = level_for(reuse_keys(arena), reuse_capacity(arena));

    return MAX(MIN(for_speed, KEY_LEVEL_BUSY), MIN(for_capacity, KEY_LEVEL_MAX));
}

/* The keys of one level are among those of the level below, so raising it loses nothing. */
static void adjust_rates(struct arena *arena)
{
    struct sample_control *control = sample_control(arena);
    unsigned reads = level_for(hot_reads(arena), READ_SAMPLES);
    unsigned keys = level_of(shared_load(&control->key_odds)), wanted = key_level_wanted(arena);
    bool on = samples_on(arena);

    reads = MAX(MIN(reads, READ_LEVEL_MAX), READ_LEVEL_MIN);
    set_odds(&control->read_odds, on ? UINT32_MAX >> reads : 0);
    set_odds(&control->key_odds, on ? UINT32_MAX >> MAX(keys, wanted) : 0);
}

static void forget_keys(struct arena *arena)
{
    reuse_forget(arena);
    set_odds(&sample_control(arena)->key_odds, 0);
    adjust_rates(arena);
}

/* A clear resets the sample, since no size would have kept any key. Only one process does it. */
static void notice_clear(struct arena *arena)
{
    uint64_t *noted = &sample_control(arena)->epoch, seen = shared_load(noted);
    uint32_t epoch = arena_epoch(arena);

    if (caa_unlikely(seen != epoch) && shared_cas(sample_epoch, noted, seen, epoch))
        forget_keys(arena);
}

void sample_read_slowly(struct arena *arena, const void *key, size_t key_len, uint64_t hash,
                        bool hit, uint64_t count)
{
    const struct sample_control *control = sample_control(arena);

    if (arena->read_only)
        return;
    notice_clear(arena);
    if (sampled_key(arena, hash))
        reuse_read(arena, hash, level_of(shared_load(&control->key_odds)), hit);
    if (sampled_read(arena, count)) {
        hot_count(arena, key, key_len, hash, hit,
                  UINT64_C(1) << level_of(shared_load(&control->read_odds)));
        adjust_rates(arena);
    }
}

/* A spilled item counts with the bytes that it would take in the log. */
static struct holding measure_item(struct arena *arena, const struct key *key)
{
    struct snapshot snapshot;
    const struct record *record = &snapshot.record;

    while (store_read(arena, key, true, &snapshot)) {
        uint64_t bytes =
            record_footprint(record) + (record_is_stub(record) ? record_stub(record).length : 0);

        if (snapshot_intact(arena, &snapshot))
            return (struct holding){bytes, record->field[FIELD_DEADLINE],
                                    record->kind == LARDER_STRING};
    }
    return (struct holding){0};
}

void sample_write_slowly(struct arena *arena, const struct key *key)
{
    if (arena->read_only)
        return;
    notice_clear(arena);

    struct holding holding = measure_item(arena, key);
    unsigned level = level_of(shared_load(&sample_control(arena)->key_odds));
    reuse_write(arena, key->hash, level, holding);
    shared_add(sample_write, writes_of(arena), UINT64_C(1) << level);
    adjust_rates(arena);
}

void samples_tend(struct arena *arena)
{
    if (arena->read_only)
        return;
    notice_clear(arena);

    uint64_t now = clock_now();
    unsigned halvings = hot_fade(arena, now);
    unsigned level = level_of(shared_load(&sample_control(arena)->key_odds));

    if (halvings)
        words_fade(writes_of(arena), 1, halvings);
    curve_tend(arena, now);
    if (key_level_wanted(arena) + KEY_LEVEL_SLACK <= level && reuse_spans_all(arena))
        forget_keys(arena);
    adjust_rates(arena);
}

uint64_t samples_key_weight(const struct arena *arena)
{
    return UINT64_C(1) << level_of(shared_load(&sample_control(arena)->key_odds));
}

bool samples_on(const struct arena *arena)
{
    return !shared_load(&sample_control(arena)->off);
}

void samples_switch(struct arena *arena, bool on)
{
    if (on && !samples_on(arena)) {
        subregion_wipe(arena, SUBREGION_HOT);
        subregion_wipe(arena, SUBREGION_CURVE);
        forget_keys(arena);
    }
    shared_store(sample_switch, &sample_control(arena)->off, !on);
    samples_tend(arena);
}
