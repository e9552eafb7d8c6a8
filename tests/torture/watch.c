#include "torture/watch.h"

#include <stdio.h>

#undef fail /* Check and the library each have one. */

#include "api/handle.h"
#include "index/migration.h"

#define LASTING 100
#define KEYS_PER_STEP 40

/* The swings follow this cache, which both evicts and has keys that last. */
#define SWUNG (KEPT - 1)
#define PAGES_FEW 3
#define PAGES_MANY 12

struct lasting_key {
    char prefix[3];
    uint8_t number;
};

static struct scan {
    uint64_t cursor;
    unsigned times[LASTING], ended;
} scans[KEPT];

static uint32_t pages;
static unsigned growths, shrinkings;

void watch_begin(struct larder *const *caches)
{
    for (unsigned i = 0; i < KEPT; i++)
        for (struct lasting_key key = {"key", 0}; key.number < LASTING; key.number++)
            OK(larder_set(caches[i], &key, sizeof key, "", 0, 0));
    pages = migration_read(caches[SWUNG]->arena).pages;
}

static void scan_next(struct larder *cache, struct scan *scan)
{
    unsigned char key[LARDER_KEY_MAX];
    size_t length;
    enum larder_status status = larder_scan(cache, &scan->cursor, key, &length, NULL);

    if (status != LARDER_MISS) {
        OK(status);
        if (length == sizeof(struct lasting_key) && memcmp(key, "key", 3) == 0)
            scan->times[key[3]]++;
        return;
    }
    for (unsigned number = 0; number < LASTING; number++)
        if (scan->times[number] != 1)
            ck_abort_msg("a scan gave lasting key %u %u times", number, scan->times[number]);
    *scan = (struct scan){.ended = scan->ended + 1};
}

void watch_step(struct larder *const *caches)
{
    uint32_t now = migration_read(caches[SWUNG]->arena).pages;

    growths += now > pages;
    shrinkings += now < pages;
    pages = now;
    if (pages <= PAGES_FEW || pages >= PAGES_MANY)
        *load_is_tiny = pages <= PAGES_FEW;
    for (unsigned i = 0; i < KEPT; i++)
        for (unsigned keys = 0; keys < (i == SWUNG ? KEYS_PER_STEP : 4); keys++)
            scan_next(caches[i], &scans[i]);
}

bool watch_has_seen_all(void)
{
    return growths && shrinkings && scans[SWUNG].ended;
}

void watch_report(void)
{
    printf("an index grew %u times and shrank %u times, under %u scans\n", growths, shrinkings,
           scans[SWUNG].ended);
}
