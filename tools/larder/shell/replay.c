#include "shell/replay.h"

#include <search.h>
#include <stdlib.h>

#include "cli/clock.h"
#include "cli/fail.h"

enum { STAND_IN_MS = 3600 * 1000 };

struct postponed {
    struct larder_member key;
    struct larder *cache;
    int64_t date_ms;
    char bytes[];
};

static void *postponed_keys;
static int64_t stand_in_ms;

static int compare(const void *one, const void *other)
{
    uintptr_t first = (uintptr_t)((const struct postponed *)one)->cache,
              second = (uintptr_t)((const struct postponed *)other)->cache;

    return first == second ? words_compare(one, other) : first < second ? -1 : 1;
}

int64_t replay_map_date(struct request *r, int64_t date_ms)
{
    const struct larder_member *key = &r->words.at[1];

    if (!stand_in_ms)
        stand_in_ms = (int64_t)clock_ms(CLOCK_REALTIME) + STAND_IN_MS;
    if (date_ms > stand_in_ms || key->length > LARDER_KEY_MAX)
        return date_ms;

    struct postponed *it = allocated(malloc(sizeof *it + key->length));
    *it = (struct postponed){{it->bytes, key->length}, session_database(r->session)->cache};
    memcpy(it->bytes, key->bytes, key->length);

    struct postponed *kept = *(struct postponed **)allocated(tsearch(it, &postponed_keys, compare));
    kept->date_ms = date_ms;
    if (kept != it)
        free(it);
    return stand_in_ms;
}

/* A key that has another date by now keeps it. */
static enum larder_status restore_date(void *arg, struct larder *view)
{
    const struct postponed *it = arg;
    uint64_t date_ms = 0;
    enum larder_status status = larder_expiry(view, it->bytes, it->key.length, &date_ms);

    if (status != LARDER_OK || date_ms != (uint64_t)stand_in_ms)
        return status;
    return larder_expire(view, it->bytes, it->key.length, it->date_ms, LARDER_EXPIRE_AT);
}

static void settle(void *arg)
{
    struct postponed *it = arg;

    if (larder_transact(it->cache, it->bytes, it->key.length, restore_date, it) > LARDER_MISS)
        notice_about(it->bytes, it->key.length, larder_last_error());
    free(it);
}

void replay_end(void)
{
    tdestroy(postponed_keys, settle);
    postponed_keys = NULL;
}
