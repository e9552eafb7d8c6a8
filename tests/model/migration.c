/* Models index/migration.[ch] and pool_claim(). */
#include "protocol.h"

static const word *plan_word(word shape)
{
    return &arena.pages[(generation_of(shape) + 1) % 2];
}

struct migration migration_read(void)
{
    RETRY
    {
        struct migration now = {.shape = index_shape()};
        word generation = generation_of(now.shape);

        now.plan = load_table(plan_word(now.shape));
        now.pages = table_pages(generation);
        now.new_pages = generation_of(now.plan) == generation + 1 ? number_of(now.plan) : 0;
        if (!GUARD(PLANNER_CHECKS_SHAPE) || shape_holds(now.shape))
            return now;
    }
}

void migration_plan(struct migration seen, word pages)
{
    word plan = stamped(generation_of(seen.shape) + 1, pages);

    if (seen.new_pages)
        return;
    if (GUARD(PLAN_SWAPPED))
        cas_table(plan_word(seen.shape), seen.plan, plan);
    else
        store(plan_word(seen.shape), plan);
}

void migration_veto(void)
{
    struct migration now = CALL(migration_read());

    if (!now.new_pages && GUARD(RESIZER_VETOES))
        cas_table(plan_word(now.shape), now.plan, now.plan + 1);
}

/* ---- Releasing pages ---- */

static bool page_needless(bool in_lane, word segment, word state)
{
    word page = state_page(state), generation = generation_of(page);

    if (CALL(page + 1 < index_shape()))
        return true;
    return in_lane && state_lane(state) == own_lane &&
           load_table(&arena.directory[generation % 2][number_of(page)]) !=
               stamped(generation, segment);
}

void page_release(bool in_lane, word segment)
{
    word state = segment ? load(&arena.state[segment]) : STATE_FREE;

    if (state_page(state) && !(state & HOLDS) && CALL(page_needless(in_lane, segment, state)))
        cas(&arena.state[segment], state, STATE_SEALED);
}

bool page_hold(word segment, word shape)
{
    word state = load(&arena.state[segment]);

    return state_page(state) && (!GUARD(HOLD_CHECKS_SHAPE) || shape_holds(shape)) &&
           cas(&arena.state[segment], state, state + HOLD);
}

static void drop_hold(word segment)
{
    RETRY
    {
        word state = load(&arena.state[segment]);

        if (cas(&arena.state[segment], state, state - HOLD))
            return;
    }
}

void page_let_go(word segment)
{
    DO(drop_hold(segment));
    if (GUARD(LAST_HOLDER_RELEASES))
        page_release(false, segment);
}

/* ---- Installing pages ---- */

static word pool_claim(word state)
{
    RETRY
    {
        word segment = pool_find();

        if (!segment)
            return 0;
        store_own(opening, segment);
        if (pool_take(segment, state))
            return segment;
    }
}

/* page_is(), and then segment_owned(). */
static bool still_ours(word segment, word page)
{
    if (!CALL(state_page(load(&arena.state[segment])) == page))
        return false;

    word state = load(&arena.state[segment]);
    return state_page(state) && state_lane(state) == own_lane;
}

static void fill_in(word segment, word page, word before)
{
    const word *entry = &arena.directory[generation_of(page) % 2][number_of(page)];

    if (GUARD(INSTALLER_PINS))
        lane_pin(PIN_PAGE, segment);
    if (GUARD(INSTALLER_CHECKS_STATE) && !CALL(still_ours(segment, page)))
        return;
    if (GUARD(INSTALLER_ZEROES))
        page_zero(segment, page);
    if (GUARD(ENTRY_SWAPPED))
        cas_table(entry, before, stamped(generation_of(page), segment));
    else
        store(entry, stamped(generation_of(page), segment));
}

static enum progress install_page(word page, word before)
{
    word segment = CALL(pool_claim(page_state(own_lane, page)));

    if (!segment)
        return PROGRESS_NO_SPACE;
    DO(fill_in(segment, page, before));
    if (GUARD(LOSER_RELEASES))
        page_release(true, segment);
    return PROGRESS_SOME;
}

enum progress migration_install(struct migration seen)
{
    word generation = generation_of(seen.shape) + 1, next = number_of(seen.shape);
    word page = next * seen.new_pages / seen.pages;
    word end = ((next + 1) * seen.new_pages + seen.pages - 1) / seen.pages;

    LOOP(page)
    {
        if (page >= end || page >= seen.new_pages)
            return PROGRESS_ALL;

        word entry = load_table(&arena.directory[generation % 2][page]);
        if (generation_of(entry) != generation)
            return !GUARD(INSTALLER_CHECKS_SHAPE) || shape_holds(seen.shape)
                       ? install_page(stamped(generation, page), entry)
                       : PROGRESS_SOME;
        page++;
    }
}

static void advance(word shape, word next)
{
    if (!GUARD(SHAPE_SWAPPED))
        store(&arena.shape, next);
    else if (!cas(&arena.shape, shape, next))
        return;
    if (GUARD(ADVANCER_RELEASES))
        page_release(true, load_own(pin[PIN_OLD_PAGE]));
}

void migration_advance(struct migration seen)
{
    DO(advance(seen.shape, number_of(seen.shape) < seen.pages
                               ? seen.shape + 1
                               : stamped(generation_of(seen.shape) + 1, 0)));
    lane_pin(PIN_OLD_PAGE, 0);
}
