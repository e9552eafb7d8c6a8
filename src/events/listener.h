/*
 * One reader's position in the event ring. All of its state is private, so a reader needs only read
 * permission, and writers never wait for it.
 *
 * A cursor is an event's number plus the arena's origin. The origin is random, so one arena's
 * cursor is out of range in the next.
 */
#ifndef EVENTS_LISTENER_H
#define EVENTS_LISTENER_H

#include "events/ring.h"

struct listener {
    uint64_t cursor;
    uint64_t origin; /* The origin of the arena that it last read. */

    /* Any hole (unwritten event) before `waited_for` has existed since `waited_since`. */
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
