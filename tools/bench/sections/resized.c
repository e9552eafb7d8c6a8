/*
 * Whether a resized cache is as fast as one created at that size, and holds as much.
 * It is full at each resize. Afterwards both get new keys until they have been evicting a while.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "harness/report.h"
#include "harness/traffic.h"
#include "sections.h"

enum { RESIZED, CREATED, SIDES };
enum { GETS, MISSES, EVICTING_SETS, ITEMS_HELD, MEASURES };

static const char *const measures[MEASURES] = {"gets", "misses", "evicting sets", "items held"};

/* Each target is 1, less a margin for the noise between two caches that are alike. */
static const double speed_target = 0.9, items_target = 0.98;

struct history {
    const char *name;
    uint64_t sizes[4]; /* Until a 0. */
};

/* Gives NULL if a size is out of reach. larder_last_error() then has the refusal. */
static struct store *live_through(const struct history *history)
{
    struct store *store = store_start(&larder_peer, history->sizes[0], NULL);
    store_fill(store);
    for (const uint64_t *size = history->sizes + 1; *size; size++) {
        enum larder_status status = larder_resize(store->state, *size);
        if (status == LARDER_INVALID)
            return NULL;
        must(status);
        store->size = *size;
        store_fill(store);
    }
    return store;
}

static void compare_items(const char *measure, struct store *stores[SIDES])
{
    struct larder_stats stats[SIDES];
    for (size_t i = 0; i < SIDES; i++)
        must(larder_stats(stores[i]->state, &stats[i]));
    report(measure, (double)stats[RESIZED].items / (double)stats[CREATED].items, "x",
           AT_LEAST(items_target), "%" PRIu64 " against %" PRIu64, stats[RESIZED].items,
           stats[CREATED].items);
}

/* With no script, the jobs set new keys. Frees the script. */
static void compare_speed(const char *measure, struct store *stores[SIDES], struct script *script)
{
    struct job jobs[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        jobs[i] = script ? script_job(stores[i], script) : new_keys_job(stores[i]);
        jobs[i].pinned = true;
    }
    race(jobs, SIDES);
    report_ratio_as(measure, &jobs[RESIZED], &jobs[CREATED], AT_LEAST(speed_target));
    if (script)
        script_free(script);
}

static void compare(char *const names[MEASURES], struct store *resized)
{
    struct store *stores[SIDES] = {resized, store_start(&larder_peer, resized->size, NULL)};
    store_fill(stores[CREATED]);

    /* So few that a full cache evicts none of them for the others. */
    uint64_t keys = MIN(options.keys, items_that_fit(resized->size) / 8 + 1);
    for (size_t i = 0; i < SIDES; i++)
        store_load(stores[i], 0, keys);
    compare_speed(names[GETS], stores, script_draw(keys, options.zipf, 0));
    compare_speed(names[MISSES], stores, script_of_misses());
    compare_speed(names[EVICTING_SETS], stores, NULL);
    compare_items(names[ITEMS_HELD], stores);
    for (size_t i = 0; i < SIDES; i++)
        store_stop(stores[i]);
}

static void run(const struct history *history)
{
    char *names[MEASURES];
    for (size_t i = 0; i < MEASURES; i++)
        names[i] = format("%s, %s", history->name, measures[i]);
    struct store *resized = live_through(history);
    if (resized)
        compare(names, resized);
    for (size_t i = 0; i < MEASURES; i++) {
        if (!resized)
            report_refused(names[i], larder_last_error());
        free(names[i]);
    }
}

/* That fraction of --medium, in whole MiB, and no less than the smallest cache. */
static uint64_t part_of_medium(unsigned parts)
{
    return MAX(options.medium / parts / MIB * MIB, LARDER_SIZE_MIN);
}

void bench_resized(void)
{
    uint64_t tiny = part_of_medium(256), small = part_of_medium(32), modest = part_of_medium(16);
    const struct history histories[] = {
        {"Grown", {tiny, 256 * tiny}},
        {"Shrunk", {32 * small, small}},
        {"Grown and shrunk", {modest, 16 * modest, modest}},
    };
    options.seconds /= 4;
    report_note("Grown from %s to %s; shrunk from %s to %s; grown from %s to %s and shrunk back. "
                "Rounds of %g s.",
                size_text(tiny).text, size_text(256 * tiny).text, size_text(32 * small).text,
                size_text(small).text, size_text(modest).text, size_text(16 * modest).text,
                options.seconds);
    for (size_t i = 0; i < COUNT(histories); i++)
        run(&histories[i]);
}
