#include "types/turn.h"

#include <sys/param.h>

#define LOSSES_BEFORE_TURN 8
#define STALL (50 * MILLISECOND) /* Longer than a busy machine keeps a process from running. */
#define QUICK 50 /* Microseconds. An attempt as short as this soon wins by itself. */

void turn_note_loss(struct turn *turn)
{
    uint64_t now = clock_now();

    if (turn->lost && (!turn->quickest || now - turn->lost < turn->quickest))
        turn->quickest = MAX(now - turn->lost, 1);
    turn->lost = now;
    turn->losses++;
}

static enum larder_status put_deadline(struct write *write, uint64_t until)
{
    struct record draft = write->found.record;

    draft.field[FIELD_TURN] = until;
    write->uncounted = true;

    enum larder_status status = store_put(write, &draft);
    write->uncounted = false;
    return status;
}

/* A turn that proved too short is followed by one twice as long. */
static enum larder_status claim(struct turn *turn, struct write *write)
{
    uint64_t until = clock_now() + MIN(4 * turn->quickest << MIN(turn->claims, 16), TURN_MAX);
    until += lane_number(write->arena, write->lane) - until % LANES_MAX;

    enum larder_status status = put_deadline(write, until);
    if (status != LARDER_OK)
        return status;
    turn->until = until;
    turn->claims++;
    return AGAIN;
}

/* Has the turn yet to run out, and is its writer still at work? */
static bool in_force(struct turn *turn, const struct arena *arena, uint64_t until)
{
    uint64_t now = clock_now();
    uint64_t beat = shared_load(&lane_at(arena, until % LANES_MAX % arena->layout.lanes)->beat);

    if (!turn->heard || beat != turn->beat) {
        turn->beat = beat;
        turn->heard = now;
    }
    return until - now <= TURN_MAX && now - turn->heard < STALL;
}

/* Writers of other keys need the lane meanwhile. */
static enum larder_status stand_back(struct turn *turn, struct write *write)
{
    struct key key = write->key;
    bool shrinks = write->shrinks;
    uint64_t declared = write->lane->declared;

    store_end(write);
    clock_back_off(turn->waits++);

    enum larder_status status = store_begin(write, write->arena, &key);
    if (status == LARDER_OK)
        status = store_declare(write, declared);
    write->shrinks = shrinks;
    turn->lost = 0;
    return status == LARDER_OK ? AGAIN : status;
}

enum larder_status turn_await(struct turn *turn, struct write *write)
{
    uint64_t until = write->found.record.field[FIELD_TURN];

    if (until && until == turn->until)
        return LARDER_OK;
    if (until && in_force(turn, write->arena, until))
        return stand_back(turn, write);
    if (turn->losses >= LOSSES_BEFORE_TURN && turn->quickest > QUICK)
        return claim(turn, write);
    return LARDER_OK;
}

void turn_give_up(const struct turn *turn, struct write *write)
{
    if (turn->until && write->lane && store_look(write) &&
        write->found.record.field[FIELD_TURN] == turn->until)
        put_deadline(write, 0);
}
