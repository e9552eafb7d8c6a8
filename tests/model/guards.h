/*
 * The parts of the protocol that can be left out, one at a time. Each row names a scenario that
 * needs the guard, and the first fault that is found without it.
 */
#ifndef MODEL_GUARDS_H
#define MODEL_GUARDS_H

#define GUARDS(X)                                                                                  \
    /* Looking up */                                                                               \
    X(OLD_PAGE_FIRST, get, WRONG_ANSWER)                                                           \
    X(MISS_CHECKS_SHAPE, get, WRONG_ANSWER)                                                        \
    X(HIT_CHECKS_SHAPE, get_from_gone_page, WRONG_ANSWER)                                          \
    X(SLOT_LOADED_AGAIN, get_unpublished, WRONG_ANSWER)                                            \
    X(VERSION_CHECKED, get_unpublished, WRONG_ANSWER)                                              \
    X(LOCATE_CHECKS_SHAPE, location_recurs, LOST_UPDATE)                                           \
    X(UNCHANGED_CHECKS_SHAPE, location_recurs, LOST_UPDATE)                                        \
    X(SCAN_STOPS_AT_FRONTIER, scan_shrinking, BAD_SCAN)                                            \
    X(SCAN_CHECKS_SHAPE, scan_shrinking, BAD_SCAN)                                                 \
    /* Changing a slot */                                                                          \
    X(RECORD_PINNED, location_recurs, LOST_UPDATE)                                                 \
    X(PAGE_PINNED, stale_writer, WILD_WRITE)                                                       \
    X(PIN_CHECKS_SHAPE, stale_writer, WILD_WRITE)                                                  \
    X(CHANGE_SEARCHES_AGAIN, late_commit, STALE_SLOT)                                              \
    X(WRITER_HELPS, late_commit, BLOCKED)                                                          \
    /* Inserting */                                                                                \
    X(TWIN_SOUGHT, twins, LOST_UPDATE)                                                             \
    X(TWIN_OUSTED, twins, LOST_UPDATE)                                                             \
    X(TWIN_PINNED, twins, WILD_WRITE)                                                              \
    X(TWIN_PIN_CHECKS_SHAPE, twins, WILD_WRITE)                                                    \
    X(COMMIT_CHECKS_SHAPE, late_commit, LOST_KEY)                                                  \
    /* The fast paths */                                                                           \
    X(PLAIN_SHUNS_DRAINING, plain, WRONG_ANSWER)                                                   \
    X(PLAIN_MISS_CHECKS_SHAPE, plain, WRONG_ANSWER)                                                \
    X(PLAIN_HIT_CHECKS_SHAPE, plain, WRONG_ANSWER)                                                 \
    X(PLAIN_LOOK_LOADS_AGAIN, plain, LOST_KEY)                                                     \
    X(PLAIN_LOOK_CHECKS_SHAPE, plain_incr, STALE_SLOT)                                             \
    X(PLAIN_INSERT_IS_ALONE, plain_twins, LOST_UPDATE)                                             \
    X(PLAIN_INSERT_CHECKS_SHAPE, plain_twins, LOST_KEY)                                            \
    /* Moving and helping */                                                                       \
    X(MOVE_NAMES_LANE, two_movers, TWO_SLOTS)                                                      \
    X(FIND_WORD_CHECKS_SHAPE, stale_drainer, WILD_WRITE)                                           \
    X(FINISH_CHECKS_SHAPE, stale_drainer, TWO_SLOTS)                                               \
    X(HELPER_PINS_OLD_PAGE, stale_writer, WILD_WRITE)                                              \
    X(HELPER_PINS_NEW_PAGE, stale_writer, WILD_WRITE)                                              \
    X(HELPER_CHECKS_SHAPE, stale_writer, LOST_KEY)                                                 \
    X(HELPER_PINS_RECORD, stale_helper, TWO_SLOTS)                                                 \
    X(HELPER_LOADS_AGAIN, stale_helper, TWO_SLOTS)                                                 \
    /* Draining */                                                                                 \
    X(DRAINER_CHECKS_SHAPE, reuse, BLOCKED)                                                        \
    X(DRAINER_SEES_CLAIM, late_commit, LOST_KEY)                                                   \
    X(DRAINER_OUSTS_CLAIM, late_commit, BLOCKED)                                                   \
    X(DRAINER_OUSTS_COPY, stale_copy, BLOCKED)                                                     \
    X(DRAINER_HELPS, two_movers, BLOCKED)                                                          \
    /* Planning, installing and advancing */                                                       \
    X(PLANNER_CHECKS_SHAPE, stale_planner, MISSING_PAGE)                                           \
    X(PLAN_SWAPPED, planners, LEAKED_PAGE)                                                         \
    X(RESIZER_VETOES, veto, GREEDY_PLAN)                                                           \
    X(INSTALLER_CHECKS_SHAPE, stale_installer, MISSING_PAGE)                                       \
    X(INSTALLER_PINS, stale_installer, WILD_WRITE)                                                 \
    X(INSTALLER_CHECKS_STATE, stale_installer, WILD_WRITE)                                         \
    X(INSTALLER_ZEROES, reuse, TWO_SLOTS)                                                          \
    X(ENTRY_SWAPPED, reuse, LOST_KEY)                                                              \
    X(LOSER_RELEASES, reuse, LEAKED_PAGE)                                                          \
    X(SHAPE_SWAPPED, reuse, MISSING_PAGE)                                                          \
    X(ADVANCER_RELEASES, reuse, LEAKED_PAGE)                                                       \
    /* Recovering */                                                                               \
    X(RECOVERY_RELEASES_OPENING, dead_migrator, LEAKED_PAGE)                                       \
    X(RECOVERY_RELEASES_PINNED, dead_migrator, LEAKED_PAGE)                                        \
    X(RECOVERY_FINISHES_MOVE, dead_mover, LEAKED_SLOT)                                             \
    X(RECOVERY_WITHDRAWS_COPY, dead_mover, LEAKED_SLOT)                                            \
    /* Readers that change slots */                                                                \
    X(WARMING_PINS, stale_reader, WILD_WRITE)                                                      \
    X(EXPIRY_MARKED, mark_as_guest, REVIVED)                                                       \
    X(MARKER_HOLDS, mark_during_move, WILD_WRITE)                                                  \
    X(MARKER_HELPS, mark_during_move, BLOCKED)                                                     \
    X(MARK_CHECKS_SHAPE, mark_during_move, LOST_KEY)                                               \
    X(HOLD_CHECKS_SHAPE, stale_hold, LEAKED_PAGE)                                                  \
    X(LAST_HOLDER_RELEASES, stale_hold, LEAKED_PAGE)                                               \
    /* Cells */                                                                                    \
    X(ADD_HEEDS_FROZEN, cell_shared, LOST_UPDATE)                                                  \
    X(INCR_FREEZES, cell_shared, LOST_UPDATE)                                                      \
    X(TOUCH_FREEZES, cell_touched, LOST_UPDATE)                                                    \
    X(CLEANER_FREEZES, cell_shared, LOST_UPDATE)

#define AS_GUARD(name, scenario, fault) GUARD_##name,
enum guard { GUARDS(AS_GUARD) NO_GUARD };

extern enum guard omitted;

/* Is this guard in place? */
#define GUARD(name) (omitted != GUARD_##name)

#endif
