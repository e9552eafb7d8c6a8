#include <signal.h>
#include <sys/param.h>

#include "cli/clock.h"
#include "cli/open.h"
#include "cli/units.h"
#include "inspect/source.h"
#include "output/table.h"

enum { SIGNALS_WAIT_MS = 50 };

static uint64_t parse_cursor(const char *text)
{
    int64_t cursor = parse_integer(text);

    if (cursor < 0)
        fail("'%s' is not a cursor; give the first column of a line, or 0 for the start", text);
    return cursor ? (uint64_t)cursor : LARDER_CURSOR_FIRST;
}

static struct larder *open_to_listen(const char *name, bool passive)
{
    struct larder_options options = {.creation = LARDER_CREATE_NEVER, .owner = "*"};
    struct larder *cache;

    if (!passive && larder_open(name, &options, &cache) == LARDER_OK)
        return cache;
    cache = open_to_look(name);
    if (!passive && info_of(cache).events_size)
        notice("you may only read '%s', so an expired key is reported when a worker finds "
               "it; run as a user who may write to hear of it on time",
               name);
    return cache;
}

static void print(const struct larder_event *event, struct style style)
{
    static const char *const kinds[] = {[LARDER_EVENT_EXPIRED] = "expired",
                                        [LARDER_EVENT_EVICTED] = "evicted",
                                        [LARDER_EVENT_LOST] = "lost",
                                        [LARDER_EVENT_RESET] = "reset"};
    struct column columns[] = {{"cursor"}, {"kind"}, {"key"}, {"type"}, {"time_ms"}};
    struct cell row[] = {COUNT_CELL(event->cursor), text_cell(kinds[event->kind]),
                         BYTES_CELL(event->key, event->key_len), text_cell(type_name(event->type)),
                         COUNT_CELL(event->time_ms)};
    bool gap = event->kind == LARDER_EVENT_LOST || event->kind == LARDER_EVENT_RESET;

    if (gap) {
        columns[2].name = "lost";
        row[2] = event->lost ? COUNT_CELL(event->lost) : NO_CELL;
    }
    row_print(columns, style.format == STYLE_JSON && !gap ? COUNT_OF(row) : 3, row, style);
    flush_output();
}

/*
 * Blocks signals during the call: dying while it removes an expired key would lose that key's event
 * for every subscriber.
 */
static enum larder_status next_event(struct larder_subscription *subscription, uint64_t timeout_ms,
                                     struct larder_event *event)
{
    uint64_t began = clock_ms(CLOCK_MONOTONIC), waited = 0;
    enum larder_status status;
    sigset_t all, before;

    sigfillset(&all);
    do {
        sigprocmask(SIG_BLOCK, &all, &before);
        status = larder_next_event(subscription, MIN(timeout_ms - waited, SIGNALS_WAIT_MS), event);
        sigprocmask(SIG_SETMASK, &before, NULL);
        waited = clock_ms(CLOCK_MONOTONIC) - began;
    } while (status == LARDER_MISS && waited < timeout_ms);
    return status;
}

static enum exit_status run(const struct args *args)
{
    const char *name = args->operands[0];
    struct larder_subscribe_options options = {args_number(args, "from", parse_cursor, 0)};
    uint64_t left = args_number(args, "count", parse_count, UINT64_MAX);
    uint64_t timeout_ms = args_number(args, "timeout", parse_duration, UINT64_MAX);
    struct style style = style_of(args);
    struct larder *cache = open_to_listen(name, args_text(args, "passive"));
    struct larder_subscription *subscription;

    must(larder_subscribe(cache, &options, &subscription));
    for (; left > 0; left--) {
        struct larder_event event;
        enum larder_status status = next_event(subscription, timeout_ms, &event);

        if (status == LARDER_MISS)
            break;
        must_reach(name, status);
        print(&event, style);
    }
    larder_unsubscribe(subscription);
    larder_close(cache);
    return left > 0 && args_text(args, "count") ? EXIT_MISS : EXIT_DONE;
}

const struct command events_command = {
    .name = "events",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Print each expiry and eviction as it happens.",
    .details = "The cache needs a ring, from 'create --events SIZE'. A line has a cursor, a kind\n"
               "and a key, with tabs between. The kind is expired or evicted; or lost, with the\n"
               "number of events missed; or reset, when the cache has been replaced.\n"
               "\n"
               "To report expiries on time, it removes expired keys, if you may write.",
    .flags = {{"from", "CURSOR", "Resume after this cursor. 0 is the cache's first event."},
              {"json", NULL, "Print a JSON object on each line."},
              {"passive", NULL, "Do not remove expired keys."},
              {"count", "N", "End after N lines, or with status 1 at the timeout.", 'c'},
              {"timeout", "TIME", "End after this long with no event.", 't'}},
    .examples = {"larder events pages", "larder events pages --from 0 --timeout 2s --json"},
    .run = run,
};
