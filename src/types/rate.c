#include "types/rate.h"

#include "store/read.h"
#include "types/item.h"

#define GRAINS 64 /* In a period. Under a limit of no more than this, no batch is shared. */
#define BATCHES_MAX (GRAINS + 1)
#define PERIOD_MAX (UINT64_C(1) << 60) /* Keeps every sum of times in range. */

struct batch {
    uint64_t age, count;
};

struct body {
    uint64_t period;
    struct batch at[BATCHES_MAX];
};

/* The batches within the period. Here their ages are counted back from now. */
struct window {
    uint64_t now, total;
    size_t count;
    struct body body;
};

static enum larder_status read_window(struct window *window, const struct record *record,
                                      uint64_t period)
{
    size_t length = body_length(record), start = offsetof(struct body, at);
    struct body *body = &window->body;

    if (record->flags == LARDER_FLAGS_RATE && record_is_stub(record))
        return ON_DISK;
    if (record->kind != LARDER_STRING || record->flags != LARDER_FLAGS_RATE ||
        record_is_head(record) || length < start || length > sizeof *body ||
        !body_unpack(record, body, length))
        return fail_wrong_type("a rate limit");

    uint64_t since =
        less(window->now + MIN(body->period, PERIOD_MAX), record->field[FIELD_DEADLINE]);
    for (size_t i = 0; i < (length - start) / sizeof *body->at; i++) {
        struct batch batch = {MIN(body->at[i].age, PERIOD_MAX) + since, body->at[i].count};

        if (batch.age < period) {
            body->at[window->count++] = batch;
            window->total += MIN(batch.count, UINT64_MAX - window->total);
        }
    }
    return LARDER_OK;
}

/* The milliseconds until this many of the counted requests have left the window. */
static uint64_t ms_until_gone(const struct window *window, uint64_t wanted)
{
    const struct batch *batch = window->body.at;

    if (window->count == 0)
        return 0;
    for (; batch->count < wanted && batch + 1 < window->body.at + window->count; batch++)
        wanted -= batch->count;
    return howmany(window->body.period - batch->age, MILLISECOND);
}

static void add_request(struct window *window, const struct rate *rate)
{
    struct batch *at = window->body.at;
    uint64_t grain = howmany(window->body.period, GRAINS), count = rate->cost;

    if (rate->limit > GRAINS && window->count && at[window->count - 1].age <= window->now % grain)
        count += at[--window->count].count;
    /* Only after the period or the limit has been edited. */
    if (window->count == BATCHES_MAX) {
        at[1].count += at[0].count;
        memmove(at, at + 1, --window->count * sizeof *at);
    }
    at[window->count++] = (struct batch){0, count};
    window->total += rate->cost;
}

static enum larder_status attempt(struct write *write, const struct rate *rate,
                                  struct larder_verdict *verdict)
{
    uint64_t period = MIN(clock_after(0, rate->period_ms), PERIOD_MAX), asked = MAX(rate->cost, 1);
    bool live = store_look(write);
    struct window window;

    window.now = clock_now();
    window.total = window.count = 0;

    enum larder_status status =
        live ? read_window(&window, &write->found.record, period) : LARDER_OK;
    if (status != LARDER_OK)
        return status;
    window.body.period = period;

    *verdict = (struct larder_verdict){.allowed = asked <= less(rate->limit, window.total)};
    if (verdict->allowed && rate->cost)
        add_request(&window, rate);
    if (!verdict->allowed)
        verdict->retry_after_ms =
            asked > rate->limit ? UINT64_MAX
                                : ms_until_gone(&window, window.total - (rate->limit - asked));
    verdict->remaining = less(rate->limit, window.total);
    verdict->refill_ms = ms_until_gone(&window, less(window.total, rate->limit) + 1);
    if (!verdict->allowed || !rate->cost) {
        /* A client that is being refused must not get its key evicted as idle. */
        if (live)
            store_warm(write->arena, &write->found);
        return LARDER_OK;
    }

    struct record draft = {
        .flags = LARDER_FLAGS_RATE,
        .body = (const unsigned char *)&window.body,
        .body_len = (uint32_t)(offsetof(struct body, at) + window.count * sizeof(struct batch)),
        .field[FIELD_DEADLINE] = window.now + period};
    return write_put(write, &draft);
}

enum larder_status rate_limit(struct arena *arena, const struct key *key, const struct rate *rate,
                              struct larder_verdict *verdict)
{
    struct write write;

    return RUN_WRITE(&write, arena, key, attempt(&write, rate, verdict));
}
