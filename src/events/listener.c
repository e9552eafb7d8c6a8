#include "events/listener.h"

#include <sys/param.h>

#include "base/clock.h"

/* With 52 bits, a cursor stays exact in JSON. */
static uint64_t origin_of(const struct arena *arena)
{
    return (arena_header(arena)->identity.id >> 12) + LARDER_CURSOR_FIRST + 1;
}

void listener_start(struct listener *listener, const struct arena *arena, uint64_t cursor)
{
    uint64_t origin = origin_of(arena);

    *listener = (struct listener){.cursor = cursor, .origin = origin};
    if (cursor == 0)
        listener->cursor = origin + ring_heads(arena).events;
    else if (cursor == LARDER_CURSOR_FIRST)
        listener->cursor = origin;
}

/* Wait for a hole until its writer seems stopped, or until later events risk being overwritten. */
static bool worth_waiting(struct listener *listener, const struct arena *arena, uint64_t number,
                          const struct ring_heads *heads)
{
    uint64_t now = clock_now();

    if (number >= listener->waited_for.events) {
        listener->waited_for = *heads;
        listener->waited_since = now;
    }
    return now - listener->waited_since < LARDER_BUSY_MS * MILLISECOND &&
           heads->events - number < ring_capacity(arena) / 4 * 3 &&
           !ring_advanced_far(arena, &listener->waited_for);
}

static uint64_t date_ms(uint64_t time)
{
    uint64_t now = clock_now();

    return (clock_date_ns() / 1000 - now + MIN(time, now)) / MILLISECOND;
}

/* Reports a gap as one event with no key, and moves the cursor on to `number`. */
static enum hearing report_gap(struct listener *listener, enum larder_event_kind kind,
                               uint64_t number, uint64_t lost, struct larder_event *event)
{
    listener->cursor = listener->origin + number;
    *event = (struct larder_event){
        .kind = kind, .cursor = listener->cursor, .key = listener->key, .lost = lost};
    return HEARD_EVENT;
}

enum hearing listener_next(struct listener *listener, const struct arena *arena,
                           struct larder_event *event)
{
    struct ring_heads heads = ring_heads(arena);
    uint64_t number = listener->cursor - listener->origin;

    if (listener->origin != origin_of(arena) || number > heads.events) {
        listener_start(listener, arena, LARDER_CURSOR_FIRST);
        return report_gap(listener, LARDER_EVENT_RESET, 0, 0, event);
    }

    uint64_t behind = heads.events - number, lost = behind - MIN(behind, ring_capacity(arena));
    struct event found = {0};
    for (number += lost; number < heads.events; number++) {
        enum reading reading = ring_read(arena, number, listener->key, &found);

        if (reading == READING_UNWRITTEN && worth_waiting(listener, arena, number, &heads))
            break;
        if (reading != READING_INTACT)
            lost++;
        else if (found.kind != EVENT_VOID)
            break;
    }
    if (lost)
        return report_gap(listener, LARDER_EVENT_LOST, number, lost, event);

    listener->cursor = listener->origin + number;
    if (found.kind == EVENT_VOID)
        return number < heads.events ? HEARD_HOLE : HEARD_NOTHING;
    *event = (struct larder_event){.kind = (enum larder_event_kind)found.kind,
                                   .type = (enum larder_type)found.type,
                                   .cursor = ++listener->cursor,
                                   .key = found.key,
                                   .key_len = found.key_len,
                                   .time_ms = date_ms(found.time)};
    return HEARD_EVENT;
}
