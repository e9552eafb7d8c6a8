/*
 * The steps that the protocol is made of. Each is one shared access, and may also tell the checker
 * what that access means. A word is named by its address in `arena`, which holds nothing.
 */
#ifndef MODEL_STEPS_H
#define MODEL_STEPS_H

#include "process.h"

extern const struct world arena;
extern word own_lane; /* The one that the running process holds. */

#define STEP(name, ...) step_take((struct step){do_##name, __func__, .lane = own_lane, __VA_ARGS__})
#define AT(address) .at = (word)((const word *)(address) - (const word *)&arena)

effect do_load, do_store, do_cas, do_cas_table, do_pin;

#define load(address) STEP(load, AT(address))
#define store(address, new) STEP(store, AT(address), .value = (new))
#define cas(address, old, new) STEP(cas, AT(address), .seen = (old), .value = (new))

/* For a page count or a directory's entry. In a prepared setting, these never change. */
#define load_table(address)                                                                        \
    STEP(load, AT(address), .visibility = setting.prepared ? PRIVATE : SHARED)
#define cas_table(address, old, new) STEP(cas_table, AT(address), .seen = (old), .value = (new))

/* Only its holder writes to a lane, and only a helper reads anything but its pins. */
#define load_own(field) STEP(load, AT(&arena.lane[own_lane].field), .visibility = PRIVATE)
#define store_own(field, new) store(&arena.lane[own_lane].field, new)
#define lane_pin(which, number)                                                                    \
    STEP(pin, AT(&arena.lane[own_lane].pin[which]), .value = (number), .visibility = PINNING)

#define index_shape() load(&arena.shape)
#define shape_holds(shape) (index_shape() == (shape))

/* ---- Pages. A write faults, even if it is a swap that fails, once the page has been freed. ----
 */

effect do_match, do_cas_slot, do_publish, do_zero, do_find_free, do_claim;

#define SLOT_AT(place) &arena.slot[(place).spot.segment][(place).slot]
#define IN_SLOT(place) AT(SLOT_AT(place)), .page = (place).spot.page

/* A bit for each slot in use, except for those at the stage `unseen`, if that is tentative. */
#define bucket_match(spot, unseen) STEP(match, AT(arena.slot[(spot).segment]), .seen = (unseen))
#define load_slot(place) load(SLOT_AT(place))
#define cas_slot(place, old, new) STEP(cas_slot, IN_SLOT(place), .seen = (old), .value = (new))

/* The swap at which a write takes effect. It rests on the key's having the value `on`. */
#define publish(place, old, new, on)                                                               \
    STEP(publish, IN_SLOT(place), .seen = (old), .value = (new), .key = (place).key, .basis = (on))

#define page_zero(segment, which) STEP(zero, AT(arena.slot[segment]), .page = (which))
#define pool_find() STEP(find_free)
#define pool_take(segment, new) STEP(claim, AT(&arena.state[segment]), .value = (new))

/* ---- Records ---- */

effect do_append, do_load_version, do_check_version, do_add, do_take_victim;

/* Writes a record where nothing is needed any more, and gives its location. */
#define log_append(record) STEP(append, .value = (record))

#define load_record(slot) load(&arena.record[slot_location(slot)])
#define load_version(slot) STEP(load_version, .value = slot_location(slot))
#define snapshot_intact() STEP(check_version)

/* The swap at which an increment of a cell takes effect. */
#define cas_cell(slot, old) STEP(add, AT(&arena.record[slot_location(slot)]), .seen = (old))

/* Keeps a location from being reused, unless it is in an open segment. */
#define segment_take(location) STEP(take_victim, .value = (location))

/* ---- Calls, and their outcomes ---- */

effect do_begin, do_end, do_kill, do_answer, do_note, do_give, do_end_scan, do_expect;

#define call_begin(which) STEP(begin, .key = (which), .visibility = OPENING)
#define call_end() STEP(end, .visibility = PRIVATE)
#define kill_up_to(process) STEP(kill, .value = (process))

#define answer(given) STEP(answer, .value = (given), .visibility = PRIVATE)
#define note(set, record)                                                                          \
    STEP(note, AT(&arena.set), .value = record_value(record), .visibility = PRIVATE)
#define scan_give(which) STEP(give, .key = (which), .visibility = PRIVATE)
#define scan_end() STEP(end_scan, .visibility = PRIVATE)
#define expect_unused(location) STEP(expect, .value = (location), .visibility = PRIVATE)

effect do_misfit;

#define scenario_misfits() STEP(misfit, .visibility = PRIVATE)

#endif
