#include "world.h"

#include <string.h>

#define EVENT_CLOCK 0 /* Any other event is the number of a segment to free. */

struct setting setting;

void world_fail_if(struct world *world, bool condition, enum fault fault)
{
    if (condition && !world->fault)
        world->fault = fault;
}

/*
 * A free segment may be given records at once. These bytes look like two slots of the first key:
 * the one that it started with, and one that it never had.
 */
static void free_segment(struct world *world, word segment)
{
    world->state[segment] = STATE_FREE;
    world->tenant[segment] = 0;
    memset(world->slot[segment], 0, SLOTS);
    world->slot[segment][0] = 1;
    world->slot[segment][1] = LOCATIONS - 1;
}

static word add_table(struct world *world, word generation, word pages, word segment)
{
    for (word page = 0; page < pages; page++, segment++) {
        world->tenant[segment] = stamped(generation, page);
        world->state[segment] = page_state(0, world->tenant[segment]);
        world->directory[generation % 2][page] = stamped(generation, segment);
    }
    return segment;
}

void world_start(struct world *world)
{
    memset(world, 0, sizeof *world);
    world->shape = stamped(1, 0);
    world->pages[1] = stamped(1, setting.pages);
    world->pages[0] = setting.new_pages ? stamped(2, setting.new_pages) : 0;
    world->pool = PAGES;
    world->record[LOCATIONS - 1] = record_make(0, RUBBISH);

    word segment = add_table(world, 1, setting.pages, 1);
    if (setting.prepared)
        segment = add_table(world, 2, setting.new_pages, segment);
    for (word spares = setting.spares; segment < SEGMENTS; segment++) {
        /* The rest stay sealed, and with no tenant are never freed. */
        world->state[segment] = STATE_SEALED;
        if (spares > 0)
            spares--, free_segment(world, segment);
    }
    for (word key = 0; key < KEYS; key++) {
        if (setting.records[key] == ABSENT)
            continue;
        world->record[key + 1] = record_make(key, setting.records[key]);
        world->slot[1 + page_of(setting.hashes[key], setting.pages)][key] = key + 1;
        world->value[key] = record_value(setting.records[key]);
    }
}

/* Is this segment a page in the directory that the frontier has not passed? */
static bool in_use(const struct world *world, word segment)
{
    word page = state_page(world->state[segment]), generation = generation_of(page);

    return page && page + 1 >= world->shape &&
           world->directory[generation % 2][number_of(page)] == stamped(generation, segment);
}

bool world_points_to(const struct world *world, word location)
{
    for (word segment = 1; segment < SEGMENTS; segment++)
        for (unsigned at = 0; at < SLOTS && in_use(world, segment); at++)
            if (slot_location(slot_as_read(world->slot[segment][at])) == location)
                return true;
    return false;
}

bool world_pins(const struct world *world, enum pin first, enum pin last, word number)
{
    for (unsigned lane = 0; lane < PROCESSES; lane++)
        for (enum pin pin = first; pin <= last; pin++)
            if (world->lane[lane].pin[pin] == number)
                return true;
    return false;
}

struct tally {
    unsigned readable, committed;
};

static void check_key_in(struct world *world, word key, word generation, struct tally *tally)
{
    word page = page_of(setting.hashes[key], number_of(world->pages[generation % 2]));
    word segment = number_of(world->directory[generation % 2][page]);

    world_fail_if(world, state_page(world->state[segment]) != stamped(generation, page),
                  MISSING_PAGE);
    for (unsigned at = 0; at < SLOTS; at++) {
        word slot = world->slot[segment][at], record = world->record[slot_location(slot)];

        if (!slot_as_read(slot) || slot_stage(slot) == STAGE_CLAIM || record_key(record) != key)
            continue;
        tally->readable++;
        tally->committed += slot_stage(slot) == STAGE_NONE;
        world_fail_if(world, tally->committed > 1, TWO_SLOTS);
        world_fail_if(world, record_value(record) != world->value[key], STALE_SLOT);
    }
}

static void check_key(struct world *world, word key)
{
    word generation = generation_of(world->shape), frontier = number_of(world->shape);
    word page = page_of(setting.hashes[key], number_of(world->pages[generation % 2]));
    struct tally tally = {0};

    if (page + 1 >= frontier)
        check_key_in(world, key, generation, &tally);
    if (page + 1 <= frontier)
        check_key_in(world, key, generation + 1, &tally);
    world_fail_if(world, world->value[key] != ABSENT && !tally.readable, LOST_KEY);
}

void world_check(struct world *world)
{
    word next = generation_of(world->shape) + 1, plan = world->pages[next % 2];

    for (word key = 0; key < KEYS; key++)
        check_key(world, key);
    world_fail_if(world, world->reported & world->renewed, REVIVED);
    world_fail_if(world, generation_of(plan) == next && number_of(plan) > world->pool + 1,
                  GREEDY_PLAN);
}

void world_check_end(struct world *world)
{
    for (word segment = 1; segment < SEGMENTS; segment++) {
        bool used = in_use(world, segment);

        world_fail_if(world, !used && state_page(world->state[segment]), LEAKED_PAGE);
        for (unsigned at = 0; used && at < SLOTS; at++)
            world_fail_if(world, slot_stage(world->slot[segment][at]) >= STAGE_COPY, LEAKED_SLOT);
    }
}

/*
 * segment_free() is one step here. A pin that comes after its reading of the pins is of no use to
 * its owner, who then finds that the segment is no longer the page.
 */
bool event_is_possible(const struct world *world, unsigned event)
{
    if (event == EVENT_CLOCK)
        return !world->struck && (setting.records[0] | setting.records[1]) & RECORD_TIMED;
    return world->state[event] == STATE_SEALED && world->tenant[event] &&
           !world_pins(world, PIN_PAGE, PIN_OLD_PAGE, event);
}

void event_happen(struct world *world, unsigned event)
{
    if (event == EVENT_CLOCK)
        world->struck = true;
    else
        free_segment(world, event);
}

const char *event_name(unsigned event)
{
    return event == EVENT_CLOCK ? "the deadline passes" : "segment_free";
}
