/* Models store/migrate.c, and what reclaim and the resizer do to the index. */
#include "calls.h"
#include "protocol.h"

static void drain_slot(struct place place)
{
    word slot = load_slot(place);

    if (slot_stage(slot) == STAGE_CLAIM || slot_stage(slot) == STAGE_COPY) {
        if (slot_stage(slot) == STAGE_CLAIM ? GUARD(DRAINER_OUSTS_CLAIM)
                                            : GUARD(DRAINER_OUSTS_COPY))
            cas_slot(place, slot, 0);
        return;
    }
    if (!slot)
        return;

    struct snapshot found = CALL(snapshot_take(place));
    place.key = record_key(found.record);
    if (found.word == slot_as_read(slot) && shape_holds(place.shape))
        move_key(place, found.word);
}

/* Tickets only share out the same work, so this is the check of the whole page alone. */
static enum progress drain_some(word shape)
{
    struct place place = {CALL(page_find(generation_of(shape), number_of(shape) - 1)),
                          .shape = shape};
    word bits = 0;

    lane_pin(PIN_OLD_PAGE, place.spot.segment);
    if (GUARD(DRAINER_CHECKS_SHAPE) && !shape_holds(shape))
        return PROGRESS_SOME;
    LOOP(bits)
    {
        if (bits) {
            place.slot = __builtin_ctz(bits);
            drain_slot(place);
            bits &= bits - 1;
        } else if (!(bits =
                         bucket_match(place.spot, GUARD(DRAINER_SEES_CLAIM) ? 0 : STAGE_CLAIM))) {
            return PROGRESS_ALL;
        }
    }
}

static enum progress step(void)
{
    struct migration now = CALL(migration_read());

    if (!now.new_pages)
        return PROGRESS_ALL;
    if (number_of(now.shape) && CALL(drain_some(now.shape)) != PROGRESS_ALL)
        return PROGRESS_SOME;

    enum progress installed = CALL(migration_install(now));
    if (installed == PROGRESS_ALL)
        migration_advance(now);
    return installed == PROGRESS_NO_SPACE ? PROGRESS_NO_SPACE : PROGRESS_SOME;
}

/* store_migrate(). */
void call_migrate(word no_key, word steps)
{
    (void)no_key;
    LOOP(steps)
    {
        if (step() != PROGRESS_SOME || (steps && --steps == 0))
            return;
    }
}

/* sizing_grow(), which reads the size of the pool after the plan's word. */
void call_plan(word no_key, word pages)
{
    struct migration now = CALL(migration_read());
    word most = load(&arena.pool);

    (void)no_key;
    if (most > 0)
        migration_plan(now, pages < most ? pages : most);
}

/* tidy_index(). */
void call_recover(word no_key, word process)
{
    (void)no_key;
    kill_up_to(process);
    own_lane = 0;
    if (GUARD(RECOVERY_RELEASES_OPENING))
        DO(page_release(true, load_own(opening)));
    if (GUARD(RECOVERY_RELEASES_PINNED))
        DO(page_release(true, load_own(pin[PIN_OLD_PAGE])));
    DO(move_recover());
}

/* withdraw_one(). Only one process resizes at a time. */
void call_withdraw(word no_key, word unused)
{
    (void)no_key, (void)unused;
    if (CALL(migration_read().new_pages))
        return;

    word pool = load(&arena.pool);
    store(&arena.pool, pool - 1);
    migration_veto();
}

/* vacate(), for every segment. */
void call_vacate(word no_key, word unused)
{
    (void)no_key, (void)unused;
    for (word segment = 1; segment < SEGMENTS; segment++)
        DO(page_release(false, segment));
}
