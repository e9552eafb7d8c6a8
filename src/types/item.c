#include "types/item.h"

#include "store/read.h"
#include "store/scan.h"

enum larder_status item_find(struct arena *arena, const struct key *key, bool only_look,
                             struct larder_item *item)
{
    struct snapshot snapshot;

    while (store_read(arena, key, only_look, &snapshot)) {
        item_describe(&snapshot.record, item);
        if (snapshot_intact(arena, &snapshot))
            return LARDER_OK;
    }
    return LARDER_MISS;
}

/* Records never change, so this writes the record again: for a big value, only its head. */
static enum larder_status put_deadline(struct write *write, uint64_t deadline)
{
    if (write->found.record.field[FIELD_DEADLINE] == deadline)
        return LARDER_OK;
    /* A volatile policy protects a key with no deadline, and the disk may lose any value. */
    if (!deadline && record_is_stub(&write->found.record))
        return ON_DISK;
    store_freeze(write);

    struct record draft = write->found.record;
    draft.field[FIELD_DEADLINE] = deadline;
    /* Setting TTLs is a way out of a full cache, so this may use the reserve. */
    write->shrinks = true;
    return write_put(write, &draft);
}

static enum larder_status touch(struct write *write, uint64_t deadline)
{
    return store_look(write) ? put_deadline(write, deadline) : LARDER_MISS;
}

enum larder_status item_touch(struct arena *arena, const struct key *key, uint64_t ttl_ms)
{
    struct write write;

    return RUN_WRITE(&write, arena, key, touch(&write, clock_deadline(ttl_ms)));
}

#define LONG_PAST 1   /* The deadline for any time that is not in the future. */
#define CLOCK_GAP 100 /* Microseconds. Two clocks read further apart than this are read again. */
#define CLOCK_TRIES 4

/* Deadlines this close are the same: converting one date twice gives slightly different ones. */
#define SAME_DEADLINE (MILLISECOND / 2)

/* Gives our clock's time, and the date at that same moment, both in microseconds. */
static uint64_t read_clocks(uint64_t *date)
{
    uint64_t now;
    unsigned tries = 0;

    do {
        now = clock_now();
        *date = clock_date_ns() / 1000;
    } while (clock_now() - now > CLOCK_GAP && ++tries < CLOCK_TRIES);
    return now;
}

static uint64_t deadline_at(uint64_t date_ms)
{
    uint64_t date, now = read_clocks(&date);

    if (date_ms <= date / MILLISECOND)
        return LONG_PAST;

    uint64_t deadline = clock_after(now, date_ms - date / MILLISECOND) - date % MILLISECOND;
    return deadline - deadline % DEADLINE_GRAIN;
}

static uint64_t date_of(uint64_t deadline)
{
    uint64_t date, now = read_clocks(&date);

    return (date + less(deadline, now) + MILLISECOND / 2) / MILLISECOND;
}

enum larder_status item_expiry(struct arena *arena, const struct key *key, uint64_t *date_ms)
{
    struct snapshot snapshot;

    while (store_read(arena, key, false, &snapshot)) {
        uint64_t deadline = snapshot.record.field[FIELD_DEADLINE];

        if (snapshot_intact(arena, &snapshot)) {
            *date_ms = deadline ? date_of(deadline) : 0;
            return LARDER_OK;
        }
    }
    return LARDER_MISS;
}

static bool conditions_hold(unsigned flags, uint64_t old, uint64_t deadline)
{
    if (!old)
        return !(flags & (LARDER_EXPIRE_XX | LARDER_EXPIRE_GT));
    if (flags & LARDER_EXPIRE_GT)
        return deadline > old + SAME_DEADLINE;
    if (flags & LARDER_EXPIRE_LT)
        return deadline + SAME_DEADLINE < old;
    return !(flags & LARDER_EXPIRE_NX);
}

static enum larder_status expire(struct write *write, uint64_t deadline, unsigned flags)
{
    if (!store_look(write))
        return LARDER_MISS;
    if (!conditions_hold(flags, write->found.record.field[FIELD_DEADLINE], deadline))
        return LARDER_EXISTS;
    return deadline == LONG_PAST ? store_remove(write) : put_deadline(write, deadline);
}

enum larder_status item_expire(struct arena *arena, const struct key *key, int64_t ms,
                               unsigned flags)
{
    uint64_t deadline = ms <= 0                    ? LONG_PAST
                        : flags & LARDER_EXPIRE_AT ? deadline_at((uint64_t)ms)
                                                   : clock_deadline((uint64_t)ms);
    struct write write;

    return RUN_WRITE(&write, arena, key, expire(&write, deadline, flags));
}

/* A step of a transaction has no lane, so it takes one just for this. */
enum larder_status item_mint_token(struct write *write, uint64_t *token)
{
    struct write brief;

    if (write->lane) {
        *token = store_mint(write);
        return LARDER_OK;
    }

    enum larder_status status = write_begin(&brief, write->arena, NULL);
    if (status == LARDER_OK)
        *token = store_mint(&brief);
    store_end(&brief);
    return status;
}

/* Every write drops a record's token, apart from one that only changes its deadline. */
static enum larder_status watch(struct write *write, uint64_t *mark)
{
    enum larder_status status = LARDER_OK;
    char text[DIGITS_MAX];

    *mark = 0;
    if (!store_look(write))
        return LARDER_OK;
    store_freeze(write);

    struct record draft = write->found.record;
    if (!draft.field[FIELD_TOKEN]) {
        body_as_text(&draft, text);
        write->uncounted = write->shrinks = true;
        status = item_mint_token(write, &draft.field[FIELD_TOKEN]);
        if (status == LARDER_OK)
            status = write_put(write, &draft);
    }
    *mark = XXH3_64bits_withSeed(&draft.field[FIELD_TOKEN], sizeof(uint64_t),
                                 draft.field[FIELD_DEADLINE]) |
            1;
    return status;
}

enum larder_status item_watch(struct arena *arena, const struct key *key, uint64_t *mark)
{
    struct write write;

    return RUN_WRITE(&write, arena, key, watch(&write, mark));
}

static enum larder_status del(struct write *write)
{
    bool live = store_look(write);

    if (write->occupied && store_remove(write) == AGAIN)
        return AGAIN;
    return live ? LARDER_OK : LARDER_MISS;
}

enum larder_status item_del(struct arena *arena, const struct key *key)
{
    struct write write;

    return RUN_WRITE(&write, arena, key, del(&write));
}

static enum larder_status del_if(struct write *write, uint64_t token)
{
    if (!store_look(write))
        return LARDER_MISS;
    return token && write->found.record.field[FIELD_TOKEN] == token ? store_remove(write)
                                                                    : LARDER_CHANGED;
}

enum larder_status item_del_if(struct arena *arena, const struct key *key, uint64_t token)
{
    struct write write;

    return RUN_WRITE(&write, arena, key, del_if(&write, token));
}

enum larder_status item_scan(struct arena *arena, uint64_t *cursor, void *key, size_t *key_len,
                             struct larder_item *item)
{
    struct snapshot snapshot;

    for (uint64_t start = *cursor; store_scan(arena, cursor, false, key, &snapshot);
         *cursor = start) {
        *key_len = snapshot.record.key_len;
        if (item)
            item_describe(&snapshot.record, item);
        if (snapshot_intact(arena, &snapshot))
            return LARDER_OK;
    }
    return LARDER_MISS;
}

bool item_scan_prefix(struct arena *arena, uint64_t *cursor, const void *prefix, size_t prefix_len,
                      void *key, size_t *key_len)
{
    struct snapshot snapshot;

    while (store_scan(arena, cursor, true, key, &snapshot)) {
        *key_len = snapshot.record.key_len;
        if (*key_len >= prefix_len && (!prefix_len || memcmp(key, prefix, prefix_len) == 0))
            return true;
    }
    return false;
}
