/*
 * One reader's way through the event ring. All of it is private, so a reader needs only read
 * permission, and nobody can tell how slow it is.
 *
 * A cursor is an event's number plus the arena's origin. That is random, so one arena's cursor is
 * out of range in the next.
 */
#ifndef EVENTS_LISTENER_H
#define EVENTS_LISTENER_H

#include "events/ring.h"

struct listener {
    uint64_t cursor;
    uint64_t origin; /* Of the arena that it last read. */

    /* Every hole before these heads has been there since that time. */
    struct ring_heads waited_for;
    uint64_t waited_since;

    unsigned char key[LARDER_KEY_MAX];
};

/* The cursor is as in larder_subscribe_options. */
void listener_start(struct listener *listener, const struct arena *arena, uint64_t cursor);

enum hearing {
    HEARD_EVENT,
    HEARD_NOTHING,
    HEARD_HOLE, /* There is more, behind an event that is not yet written. */
};

enum hearing listener_next(struct listener *listener, const struct arena *arena,
                           struct larder_event *event);

#endif
