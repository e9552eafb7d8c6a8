/*
 * The state of a segment that is a page:
 *
 *   63          41 40   19 18  12 11    8 7           0
 *   | generation | page  | lane | holds | PHASE_INDEX |
 *
 * The lane is the one that claimed it. Holds stick at their maximum.
 */
#include "index/migration.h"

#include "log/segment.h"

#define PAGE_BITS 22
#define GENERATION_MASK ((UINT32_C(1) << 23) - 1)
#define HOLD (UINT64_C(1) << 8)
#define HOLDS (15 * HOLD)

static uint64_t page_state(unsigned lane, uint32_t generation, uint32_t page)
{
    return state_make(PHASE_INDEX, 0, lane,
                      (uint64_t)(generation & GENERATION_MASK) << PAGE_BITS | page);
}

bool page_is(struct arena *arena, uint32_t segment, uint32_t generation, uint32_t page)
{
    uint64_t state = segment_state_if_any(arena, segment);

    return (state & ~HOLDS) == page_state(state_lane(state), generation, page);
}

void index_format(struct arena *arena)
{
    segment_at(arena, arena->layout.first_segment)->state = page_state(0, 1, 0);
    *directory_entry(arena, 1, 0) = stamped(1, arena->layout.first_segment);
    index_control(arena)->pages[1] = stamped(1, 1);
    index_control(arena)->shape = stamped(1, 0);
}

static uint64_t *plan_word(const struct arena *arena, uint64_t shape)
{
    return &index_control(arena)->pages[(generation_of(shape) + 1) % 2];
}

/* Crash: a plan that the next writer carries out. */
void migration_plan(struct arena *arena, const struct migration *seen, uint32_t pages)
{
    if (!seen->new_pages && shared_cas(migration_plan, plan_word(arena, seen->shape), seen->plan,
                                       stamped(generation_of(seen->shape) + 1, pages)))
        shared_store(migration_date, &index_control(arena)->planned_at, log_sequence(arena));
}

/* Until there is a plan, that word has the page count of a table that is gone. */
void migration_veto(struct arena *arena)
{
    struct migration now = migration_read(arena);

    if (!now.new_pages)
        (void)shared_cas(migration_veto, plan_word(arena, now.shape), now.plan,
                         stamped(generation_of(now.plan), (uint32_t)now.plan + 1));
}

/* Has the frontier passed this page, or did this lane claim it and not install it? */
static bool page_needless(struct arena *arena, const struct lane *lane, uint32_t segment,
                          uint64_t state)
{
    uint64_t shape = index_shape(arena);
    uint32_t page = state_sequence(state) & ((UINT32_C(1) << PAGE_BITS) - 1);
    uint32_t ahead =
        ((uint32_t)(state_sequence(state) >> PAGE_BITS) - generation_of(shape)) & GENERATION_MASK;

    if (ahead > 1 || (ahead == 0 && page + 1 < (uint32_t)shape))
        return true;

    uint32_t generation = generation_of(shape) + ahead;
    return lane && state_lane(state) == lane_number(arena, lane) && page < log_end(arena) &&
           shared_load(directory_entry(arena, generation, page)) != stamped(generation, segment);
}

bool page_is_needed(struct arena *arena, uint32_t segment)
{
    return !page_needless(arena, NULL, segment, segment_state(arena, segment));
}

/* The page becomes a sealed segment with no records, which the cleaner frees once it is unpinned.
 */
void page_release(struct arena *arena, const struct lane *lane, uint64_t segment)
{
    uint64_t state = segment_state_if_any(arena, segment);

    if (state_phase(state) == PHASE_INDEX && !(state & HOLDS) &&
        page_needless(arena, lane, (uint32_t)segment, state) &&
        shared_cas(page_release, &segment_at(arena, (uint32_t)segment)->state, state,
                   state_make(PHASE_SEALED, 0, 0, log_sequence(arena))))
        segment_changed(arena, (uint32_t)segment);
}

static bool add_hold(struct arena *arena, uint32_t segment, uint64_t state, uint64_t change)
{
    return (state & HOLDS) == HOLDS ||
           shared_cas(page_hold, &segment_at(arena, segment)->state, state, state + change);
}

/* The shape shows that the state is that of the page in use, and not of a later one. */
bool page_hold(struct arena *arena, uint32_t segment, uint64_t shape)
{
    uint64_t state = segment_state_if_any(arena, segment);

    return state_phase(state) == PHASE_INDEX && index_shape(arena) == shape &&
           add_hold(arena, segment, state, HOLD);
}

/* Whoever meant to release the page meanwhile has left that to its last holder. */
void page_let_go(struct arena *arena, uint32_t segment)
{
    for (uint64_t state; state_phase(state = segment_state(arena, segment)) == PHASE_INDEX &&
                         !add_hold(arena, segment, state, -HOLD);)
        continue;
    page_release(arena, NULL, segment);
}

/*
 * A stopped installer may find its generation long gone, and its page released by others. So it
 * pins the page before it writes.
 *
 * Crash: a page that is not in the directory, which the lane's `opening` names.
 */
static enum install install_page(struct arena *arena, struct lane *lane, uint32_t generation,
                                 uint32_t page, uint64_t before, unsigned keep)
{
    uint32_t segment = pool_claim(
        arena, keep, page_state(lane_number(arena, lane), generation, page), &lane->opening);

    if (segment == NO_SEGMENT)
        return INSTALL_NO_SPACE;
    lane_pin(lane, PIN_PAGE, segment);
    if (segment_owned(arena, lane, segment, PHASE_INDEX)) {
        FAULT_POINT(page_zero);
        memset(arena_at(arena, layout_bytes(&arena->layout, segment)), 0, segment_bytes(arena));
        (void)shared_cas(page_install, directory_entry(arena, generation, page), before,
                         stamped(generation, segment));
    }
    page_release(arena, lane, segment);
    return INSTALL_MORE;
}

enum install migration_install(struct arena *arena, struct lane *lane, const struct migration *seen,
                               unsigned keep)
{
    uint32_t generation = generation_of(seen->shape) + 1;
    uint64_t next = (uint32_t)seen->shape; /* The old page that is to drain next. */
    uint64_t end =
        MIN(((next + 1) * seen->new_pages + seen->pages - 1) / seen->pages, seen->new_pages);

    for (uint64_t page = next * seen->new_pages / seen->pages; page < end; page++) {
        if (page >= log_end(arena))
            return INSTALL_NO_SPACE;

        uint64_t entry = shared_acquire(directory_entry(arena, generation, (uint32_t)page));
        if (generation_of(entry) == generation)
            continue;
        if (index_shape(arena) != seen->shape)
            return INSTALL_MORE;
        return install_page(arena, lane, generation, (uint32_t)page, entry, keep);
    }
    return INSTALL_DONE;
}

/* Advisory: whoever advances the frontier checks the whole page first. */
uint32_t migration_ticket(struct arena *arena, uint64_t shape, uint32_t count)
{
    uint64_t *word = &index_control(arena)->ticket, seen;
    uint32_t stamp = generation_of(shape) << PAGE_BITS | (uint32_t)shape, first;

    do {
        seen = shared_load(word);
        first = generation_of(seen) == stamp ? (uint32_t)seen : 0;
    } while (first < page_buckets(arena) &&
             !shared_cas(migration_ticket, word, seen, stamped(stamp, first + count)));
    return first;
}

/*
 * Order: a full barrier. Of an insert that claims a slot of the next page and then checks the
 * shape, either the drainers see the claim, or it sees the new shape.
 *
 * Crash: a page that is gone, but not released. The lane's pin names it.
 */
void migration_advance(struct arena *arena, struct lane *lane, const struct migration *seen)
{
    uint64_t next = (uint32_t)seen->shape < seen->pages
                        ? seen->shape + 1
                        : stamped(generation_of(seen->shape) + 1, 0);

    if (shared_cas(migration_advance, &index_control(arena)->shape, seen->shape, next))
        page_release(arena, lane, lane->pin[PIN_OLD_PAGE]);
    lane_unpin(lane, PIN_OLD_PAGE);
}
