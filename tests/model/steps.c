#include "steps.h"

#include <string.h>

_Static_assert(sizeof(struct world) <= 256, "an offset is a word");

const struct world arena;
word own_lane;

#define PIN_LATE LOCATIONS

static word *target(struct world *world, const struct step *step)
{
    return (word *)world + step->at;
}

word do_load(struct world *world, const struct step *step)
{
    return *target(world, step);
}

word do_store(struct world *world, const struct step *step)
{
    *target(world, step) = step->value;
    return 0;
}

word do_cas(struct world *world, const struct step *step)
{
    if (*target(world, step) != step->seen)
        return false;
    *target(world, step) = step->value;
    return true;
}

word do_cas_table(struct world *world, const struct step *step)
{
    world_fail_if(world, setting.prepared, BAD_SCENARIO);
    return do_cas(world, step);
}

/* ---- Pages ---- */

static void check_tenant(struct world *world, const struct step *step)
{
    size_t segment = (step->at - offsetof(struct world, slot)) / SLOTS;

    world_fail_if(world, world->tenant[segment] != step->page, WILD_WRITE);
}

static void set_value(struct world *world, word key, word basis, word value)
{
    world_fail_if(world, basis != ANY_VALUE && basis != world->value[key], LOST_UPDATE);
    world->value[key] = value;
    for (struct witness *call = world->witness; call < world->witness + PROCESSES; call++)
        if (call->values && call->key == key)
            call->values |= 1 << value;
}

word do_match(struct world *world, const struct step *step)
{
    const word *slot = target(world, step);
    word bits = 0;

    for (unsigned at = 0; at < SLOTS; at++)
        bits |= (slot[at] && (!step->seen || slot_stage(slot[at]) != step->seen)) << at;
    return bits;
}

word do_cas_slot(struct world *world, const struct step *step)
{
    check_tenant(world, step);
    return do_cas(world, step);
}

word do_publish(struct world *world, const struct step *step)
{
    if (!do_cas_slot(world, step))
        return false;
    set_value(world, step->key, step->basis,
              record_value(world->record[slot_location(step->value)]));
    return true;
}

word do_zero(struct world *world, const struct step *step)
{
    check_tenant(world, step);
    memset(target(world, step), 0, SLOTS);
    return 0;
}

word do_find_free(struct world *world, const struct step *step)
{
    (void)step;
    for (word segment = 1; segment < SEGMENTS; segment++)
        if (world->state[segment] == STATE_FREE)
            return segment;
    return 0;
}

word do_claim(struct world *world, const struct step *step)
{
    if (!do_cas(world, step))
        return false;
    world->tenant[target(world, step) - world->state] = state_page(step->value);
    return true;
}

/* ---- Records ---- */

static bool is_open(const struct world *world, word location)
{
    for (unsigned lane = 0; lane < PROCESSES; lane++)
        if (world->lane[lane].writing == location)
            return true;
    return false;
}

static bool is_needed(const struct world *world, word location)
{
    return is_open(world, location) || world_points_to(world, location) ||
           world_pins(world, PIN_KEY, PIN_OTHER, location);
}

/* A record that nothing needs may have been freed already, so a pin does not stop its next reuse.
 */
word do_pin(struct world *world, const struct step *step)
{
    bool of_record = target(world, step) <= &world->lane[step->lane].pin[PIN_OTHER];
    bool late = of_record && step->value && !is_needed(world, step->value);

    *target(world, step) = step->value | (late ? PIN_LATE : 0);
    return 0;
}

/* The lowest location is taken, so that locations recur as soon as they can. */
word do_append(struct world *world, const struct step *step)
{
    word location = 1;

    world->lane[step->lane].writing = 0;
    while (location < LOCATIONS - 1 && is_needed(world, location))
        location++;
    world_fail_if(world, location == LOCATIONS - 1, BAD_SCENARIO);
    for (unsigned process = 0; process < PROCESSES; process++) {
        if (world->witness[process].watched == location)
            world->witness[process].watched = 0;
        for (enum pin pin = PIN_KEY; pin <= PIN_OTHER; pin++)
            if (world->lane[process].pin[pin] == (location | PIN_LATE))
                world->lane[process].pin[pin] = location;
    }
    world->record[location] = step->value;
    return world->lane[step->lane].writing = location;
}

/* A version never recurs, so all that matters is whether it has changed since it was loaded. */
word do_load_version(struct world *world, const struct step *step)
{
    world->witness[step->process].watched = step->value;
    return 0;
}

word do_check_version(struct world *world, const struct step *step)
{
    return world->witness[step->process].watched != 0;
}

word do_add(struct world *world, const struct step *step)
{
    word *cell = target(world, step);

    if (*cell != step->seen)
        return false;
    ++*cell;
    set_value(world, record_key(*cell), record_value(step->seen), record_value(*cell));
    return true;
}

word do_take_victim(struct world *world, const struct step *step)
{
    if (is_open(world, step->value))
        return false;
    world->lane[step->lane].pin[PIN_KEY] = step->value;
    return true;
}

/* ---- Calls ---- */

word do_begin(struct world *world, const struct step *step)
{
    if (step->key < KEYS)
        world->witness[step->process] =
            (struct witness){.key = step->key, .values = 1 << world->value[step->key]};
    return 0;
}

/* A free lane's pins do not count. */
word do_end(struct world *world, const struct step *step)
{
    memset(world->lane[step->lane].pin, 0, PINS);
    world->lane[step->lane].writing = 0;
    world->witness[step->process] = (struct witness){0};
    return 0;
}

word do_kill(struct world *world, const struct step *step)
{
    world->killed |= (2 << step->value) - 1;
    memset(world->witness, 0, (step->value + 1) * sizeof *world->witness);
    return 0;
}

word do_answer(struct world *world, const struct step *step)
{
    world_fail_if(world, !(world->witness[step->process].values >> step->value & 1), WRONG_ANSWER);
    return 0;
}

word do_note(struct world *world, const struct step *step)
{
    *target(world, step) |= 1 << step->value;
    return 0;
}

word do_give(struct world *world, const struct step *step)
{
    word *given = &world->witness[step->process].given;

    world_fail_if(world, *given >> step->key & 1, BAD_SCAN);
    *given |= 1 << step->key;
    return 0;
}

/* A scenario with a scan removes no key, so those that it starts with last. */
word do_end_scan(struct world *world, const struct step *step)
{
    for (word key = 0; key < KEYS; key++)
        world_fail_if(world,
                      setting.records[key] && !(world->witness[step->process].given >> key & 1),
                      BAD_SCAN);
    return 0;
}

word do_expect(struct world *world, const struct step *step)
{
    world_fail_if(world, world_points_to(world, step->value), LIVE_VICTIM);
    return 0;
}

word do_misfit(struct world *world, const struct step *step)
{
    (void)step;
    world_fail_if(world, true, BAD_SCENARIO);
    return 0;
}
