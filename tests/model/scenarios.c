#include "scenarios.h"

#include "calls.h"

/* clang-format off */
#define ROLE(...) {{__VA_ARGS__}, false}
#define WHOLE(...) {{__VA_ARGS__}, true}

#define GET(key) {call_get, key, ONLY_LOOKS}
#define GET_AS_GUEST(key) {call_get, key, WITH_GUEST_LANE}
#define GET_WITH_HOLDS(key) {call_get, key, WITH_HOLDS}
#define GET_PLAIN(key) {call_get_plain, key, 0}
#define SCAN {call_scan, NO_KEY, 0}
#define SET(key, value) {call_set, key, value}
#define SET_PLAIN(key, value) {call_set_plain, key, value}
#define DELETE(key) {call_delete, key, 0}
#define TOUCH(key) {call_touch, key, 0}
#define INCR(key) {call_incr, key, 0}
#define INCR_PLAIN(key) {call_incr_plain, key, 0}
#define CLEAN(location) {call_clean, NO_KEY, location}
#define PLAN(pages) {call_plan, NO_KEY, pages}
#define MIGRATE {call_migrate, NO_KEY, 0}
#define MIGRATE_STEP {call_migrate, NO_KEY, 1}
#define RECOVER(process) {call_recover, NO_KEY, process}
#define WITHDRAW {call_withdraw, NO_KEY, 0}
#define VACATE {call_vacate, NO_KEY, 0}

/* The keys' first records, at locations 1 and 2. */
#define TIMED (1 | RECORD_TIMED)
#define CELL (1 | RECORD_CELL)

/* One page, which stays, or whose keys are about to move to another that is installed. */
#define AT_REST(...) {1, .records = {__VA_ARGS__}}
#define ONE_PAGE(...) {1, 1, .prepared = true, .records = {__VA_ARGS__}}

/* A migration is planned, unless `to` is 0. In a table of two pages, each has one of the keys. */
#define TABLE(from, to, spares, ...) {from, to, spares, .records = {__VA_ARGS__}, .hashes = {0, 3}}

#define SCENARIO(name, generation, setting, ...) {#name, generation, setting, {__VA_ARGS__}}

const struct scenario scenarios[] = {
    /* Reading */
    SCENARIO(get, 2, ONE_PAGE(1),
             ROLE(GET(0)), ROLE(SET(0, 2), DELETE(0)), ROLE(MIGRATE)),
    SCENARIO(get_inserted, 2, ONE_PAGE(ABSENT),
             ROLE(GET(0)), ROLE(SET(0, 2)), ROLE(MIGRATE)),
    SCENARIO(get_reused, 2, ONE_PAGE(1),
             ROLE(GET(0)), WHOLE(SET(0, 2), SET(1, 3), SET(0, 4)), ROLE(MIGRATE)),
    SCENARIO(get_unpublished, 1, AT_REST(1),
             ROLE(GET(0)), ROLE(DELETE(0), SET(1, 3), DELETE(1), SET(0, 4))),
    SCENARIO(get_from_gone_page, 2, ONE_PAGE(1),
             ROLE(GET(0)), ROLE(SET(0, 2), SET(0, 3)), WHOLE(MIGRATE)),

    /* Writing */
    SCENARIO(two_writers, 2, ONE_PAGE(1),
             ROLE(SET(0, 2)), ROLE(DELETE(0)), ROLE(MIGRATE)),
    SCENARIO(twins, 2, ONE_PAGE(ABSENT),
             ROLE(SET(0, 1)), ROLE(SET(0, 2)), WHOLE(MIGRATE_STEP, MIGRATE)),
    SCENARIO(late_commit, 2, ONE_PAGE(ABSENT),
             ROLE(SET(0, 1)), ROLE(DELETE(0)), ROLE(MIGRATE)),
    SCENARIO(location_recurs, 2, ONE_PAGE(1),
             ROLE(TOUCH(0)), WHOLE(SET(0, 2), SET(0, 3)), ROLE(MIGRATE)),
    SCENARIO(cleaner, 2, ONE_PAGE(1),
             ROLE(CLEAN(1)), ROLE(DELETE(0)), ROLE(MIGRATE)),

    /* The fast paths */
    SCENARIO(plain, 2, ONE_PAGE(1),
             ROLE(GET_PLAIN(0), SET_PLAIN(0, 2)), WHOLE(DELETE(0), SET(1, 3), SET(0, 4)),
             ROLE(MIGRATE)),
    SCENARIO(plain_twins, 2, ONE_PAGE(ABSENT),
             ROLE(SET_PLAIN(0, 1)), ROLE(SET(0, 2)), ROLE(MIGRATE)),
    SCENARIO(plain_incr, 2, ONE_PAGE(CELL),
             ROLE(INCR_PLAIN(0)), ROLE(TOUCH(0), TOUCH(0)), ROLE(MIGRATE)),

    /* Moving keys */
    SCENARIO(two_movers, 2, ONE_PAGE(1),
             ROLE(MIGRATE), ROLE(MIGRATE), WHOLE(SET(0, 2), SET(0, 3))),
    SCENARIO(stale_helper, 2, ONE_PAGE(1, 2),
             ROLE(MIGRATE), ROLE(MIGRATE), WHOLE(SET(0, 3), SET(1, 4))),

    /* Planning, installing and advancing */
    SCENARIO(planners, 4, TABLE(1, 0, 3, 1),
             ROLE(PLAN(1)), ROLE(PLAN(2), MIGRATE, PLAN(1), MIGRATE)),
    SCENARIO(veto, 1, TABLE(1, 0, 0, ABSENT),
             ROLE(PLAN(2)), ROLE(PLAN(2)), ROLE(WITHDRAW, WITHDRAW)),
    SCENARIO(grow, 2, TABLE(1, 2, 3, 1, 2),
             ROLE(MIGRATE), ROLE(MIGRATE)),
    SCENARIO(shrink, 2, TABLE(2, 1, 2, 1, 2),
             ROLE(MIGRATE), ROLE(MIGRATE)),
    SCENARIO(write_across, 2, TABLE(2, 2, 2, 1),
             ROLE(SET(1, 2), DELETE(0), GET(1)), ROLE(MIGRATE)),

    /* A process that later migrations overtake */
    SCENARIO(reuse, 3, TABLE(2, 2, 2, 1, 2),
             ROLE(MIGRATE), WHOLE(MIGRATE_STEP, MIGRATE, PLAN(1), MIGRATE)),
    SCENARIO(stale_planner, 4, TABLE(1, 0, 3, 1),
             ROLE(PLAN(2)), WHOLE(PLAN(1), MIGRATE, PLAN(1), MIGRATE, PLAN(1), MIGRATE)),
    SCENARIO(stale_installer, 4, TABLE(1, 1, 3, 1),
             ROLE(MIGRATE_STEP), WHOLE(MIGRATE, PLAN(1), MIGRATE, PLAN(1), MIGRATE), WHOLE(VACATE)),
    SCENARIO(stale_copy, 3, TABLE(1, 1, 2, 1),
             ROLE(MIGRATE), WHOLE(MIGRATE, PLAN(1), MIGRATE)),
    SCENARIO(stale_drainer, 3, TABLE(1, 1, 2, 1),
             ROLE(MIGRATE_STEP), ROLE(MIGRATE, PLAN(1), MIGRATE)),
    SCENARIO(stale_writer, 3, TABLE(1, 1, 2, 1),
             ROLE(DELETE(0), SET(0, 2)), ROLE(MIGRATE, PLAN(1), MIGRATE)),
    SCENARIO(stale_reader, 3, TABLE(1, 2, 2, 1),
             ROLE(GET_AS_GUEST(0)), ROLE(MIGRATE, PLAN(1), MIGRATE)),

    /* Deaths */
    SCENARIO(dead_migrator, 2, TABLE(2, 1, 2, 1, 2),
             ROLE(MIGRATE), ROLE(RECOVER(0)), WHOLE(MIGRATE_STEP, MIGRATE_STEP, MIGRATE)),
    SCENARIO(dead_mover, 2, ONE_PAGE(1),
             ROLE(MIGRATE), ROLE(RECOVER(0)), ROLE(SET(0, 2))),
    SCENARIO(dead_recoverer, 2, TABLE(1, 1, 2, 1),
             ROLE(MIGRATE), ROLE(RECOVER(0)), ROLE(RECOVER(1)), WHOLE(MIGRATE)),
    SCENARIO(dead_copy, 3, TABLE(1, 1, 2, 1),
             ROLE(MIGRATE), ROLE(RECOVER(0)), WHOLE(MIGRATE, PLAN(1), MIGRATE)),

    /* Readers that change slots */
    SCENARIO(heat, 2, ONE_PAGE(1),
             ROLE(GET_AS_GUEST(0)), ROLE(SET(0, 2)), ROLE(MIGRATE)),
    SCENARIO(mark_as_guest, 2, ONE_PAGE(TIMED),
             ROLE(GET_AS_GUEST(0)), ROLE(TOUCH(0)), ROLE(MIGRATE)),
    SCENARIO(mark_with_holds, 2, ONE_PAGE(TIMED),
             ROLE(GET_WITH_HOLDS(0)), ROLE(TOUCH(0)), ROLE(MIGRATE)),
    SCENARIO(mark_during_move, 2, ONE_PAGE(TIMED),
             ROLE(GET_WITH_HOLDS(0)), ROLE(MIGRATE)),
    SCENARIO(stale_hold, 2, TABLE(1, 1, 2, TIMED),
             ROLE(GET_WITH_HOLDS(0)), ROLE(MIGRATE, PLAN(1), MIGRATE_STEP), WHOLE(MIGRATE_STEP)),

    /* Scans */
    SCENARIO(scan_growing, 2, TABLE(1, 2, 2, 1, 2),
             ROLE(SCAN), ROLE(MIGRATE), WHOLE(SET(1, 3))),
    SCENARIO(scan_shrinking, 3, TABLE(2, 1, 1, 1, 2),
             ROLE(SCAN), ROLE(MIGRATE, PLAN(2), MIGRATE)),

    /* Cells */
    SCENARIO(cell_moved, 2, ONE_PAGE(CELL),
             ROLE(INCR(0)), ROLE(CLEAN(1)), ROLE(MIGRATE)),
    SCENARIO(cell_touched, 1, AT_REST(CELL),
             ROLE(INCR(0), INCR(0)), ROLE(TOUCH(0)), ROLE(GET(0))),
    SCENARIO(cell_shared, 1, AT_REST(CELL),
             ROLE(INCR(0)), ROLE(INCR(0)), ROLE(CLEAN(1))),
};

const struct scenario big_scenarios[] = {
    SCENARIO(twins_during_move, 2, ONE_PAGE(ABSENT),
             ROLE(SET(0, 1)), ROLE(SET(0, 2)), ROLE(MIGRATE)),
    SCENARIO(writer_and_two_movers, 2, ONE_PAGE(1),
             ROLE(MIGRATE), ROLE(MIGRATE), ROLE(SET(0, 2))),
    SCENARIO(two_pages, 2, TABLE(2, 2, 3, 1, 2),
             ROLE(MIGRATE), ROLE(MIGRATE)),
    SCENARIO(two_migrations, 3, TABLE(1, 1, 2, 1),
             ROLE(MIGRATE), ROLE(MIGRATE, PLAN(1), MIGRATE), WHOLE(VACATE)),
    SCENARIO(dead_and_overtaken, 3, TABLE(1, 1, 2, 1),
             ROLE(MIGRATE), ROLE(RECOVER(0)), ROLE(MIGRATE, PLAN(1), MIGRATE)),
    SCENARIO(two_holders, 2, ONE_PAGE(TIMED),
             ROLE(GET_WITH_HOLDS(0)), ROLE(GET_WITH_HOLDS(0)), ROLE(MIGRATE)),
};

const struct scenario unpinned_helper =
    SCENARIO(unpinned_helper, 2, ONE_PAGE(TIMED, 2),
             ROLE(GET_WITH_HOLDS(0)), ROLE(MIGRATE), WHOLE(DELETE(0), SET(1, 4)));
/* clang-format on */

const unsigned scenario_count = sizeof scenarios / sizeof *scenarios;
const unsigned big_scenario_count = sizeof big_scenarios / sizeof *big_scenarios;
