#include "types/priority.h"

#include <sys/param.h>

#define LOSSES_BEFORE_PRIORITY 8
#define STALL (50 * MILLISECOND)      /* Longer than a busy machine keeps a process from running. */
#define WASTED_MAX (10 * MILLISECOND) /* Two losses that waste this long are enough. */
#define LANELESS LANES_MAX            /* In place of a lane's number. */
#define MARKS (2 * LANES_MAX)
#define QUICK 50 /* Microseconds. An attempt as short as this soon wins by itself. */

void priority_note_loss(struct priority *priority)
{
    uint64_t now = clock_now();

    if (priority->lost && (!priority->quickest || now - priority->lost < priority->quickest))
        priority->quickest = MAX(now - priority->lost, 1);
    priority->lost = now;
    priority->losses++;
}

static enum larder_status put_deadline(struct write *write, uint64_t until)
{
    store_freeze(write);

    struct record draft = write->found.record;
    draft.field[FIELD_PRIORITY] = until;
    write->uncounted = true;

    enum larder_status status = write_put(write, &draft);
    write->uncounted = false;
    return status;
}

/* Claims priority. Each further claim lasts twice as long, as the last proved too short. */
static enum larder_status claim(struct priority *priority, struct write *write)
{
    uint64_t span = MAX(4 * priority->quickest, 2 * MARKS) << MIN(priority->claims, 16);
    uint64_t until = clock_now() + MIN(span, PRIORITY_MAX - MARKS);
    until +=
        (priority->laneless ? LANELESS : lane_number(write->arena, write->lane)) - until % MARKS;

    enum larder_status status = put_deadline(write, until);
    if (status != LARDER_OK)
        return status;
    priority->until = until;
    priority->claims++;
    return AGAIN;
}

/* Is the deadline still to come, and its writer still making progress? */
static bool in_force(struct priority *priority, const struct arena *arena, uint64_t until)
{
    uint64_t now = clock_now();
    uint64_t beat = shared_load(&lane_at(arena, until % LANES_MAX % arena->layout.lanes)->beat);

    if (!priority->heard || beat != priority->beat) {
        priority->beat = beat;
        priority->heard = now;
    }
    return until - now <= PRIORITY_MAX && (until & LANELESS || now - priority->heard < STALL);
}

/* Pauses without the lane, which writers of other keys may need meanwhile. */
static enum larder_status wait_for_other(struct priority *priority, struct write *write)
{
    struct key key = write->key;
    bool shrinks = write->shrinks;
    uint64_t declared = write->lane->declared;

    store_end(write);
    clock_back_off(priority->waits++);

    enum larder_status status = write_begin(write, write->arena, &key);
    if (status == LARDER_OK)
        status = write_declare(write, declared);
    write->shrinks = shrinks;
    priority->lost = 0;
    return status == LARDER_OK ? AGAIN : status;
}

/* A transaction's attempts may be quick by the clock, and yet all lose. */
static bool starving(const struct priority *priority)
{
    if (priority->laneless)
        return priority->losses >= LOSSES_BEFORE_PRIORITY ||
               (priority->losses >= 2 && priority->losses * priority->quickest >= WASTED_MAX);
    return priority->losses >= LOSSES_BEFORE_PRIORITY && priority->quickest > QUICK;
}

enum larder_status priority_await(struct priority *priority, struct write *write)
{
    uint64_t until = write->found.record.field[FIELD_PRIORITY];

    if (until && until == priority->until && !(priority->laneless && until <= clock_now()))
        return LARDER_OK;
    if (until && until != priority->until && in_force(priority, write->arena, until))
        return wait_for_other(priority, write);
    return starving(priority) ? claim(priority, write) : LARDER_OK;
}

void priority_give_up(const struct priority *priority, struct write *write)
{
    if (priority->until && write->lane && store_look(write) &&
        write->found.record.field[FIELD_PRIORITY] == priority->until)
        put_deadline(write, 0);
}
