/*
 * The benchmark's sections, in running order, as X(name, title).
 *
 * To add one, write sections/NAME.c with `void bench_NAME(void)` and add its row. It runs in a
 * process of its own, gives up with errx(), and need not tidy up: what it started is ended, and
 * its scratch files are removed.
 */
#ifndef BENCH_SECTIONS_H
#define BENCH_SECTIONS_H

/* clang-format off */
#define SECTIONS(X)                                                                               \
    X(gets,       "Gets")                                                                         \
    X(misses,     "Gets that miss")                                                               \
    X(sets,       "Sets of keys that are there")                                                  \
    X(incr,       "Increments of one counter")                                                    \
    X(mixed,      "90% gets, 10% sets")                                                           \
    X(evicting,   "Sets of new keys into a full cache")                                           \
    X(previous,   "Against release 0.1.0")                                                        \
    X(latency,    "The time of one evicting set")                                                 \
    X(stalls,     "The slowest small set")                                                        \
    X(giant,      "The slowest small set in a very large cache")                                  \
    X(batch,      "Batched gets")                                                                 \
    X(hot,        "Gets of one hot key")                                                          \
    X(big,        "Gets of 1 MiB values")                                                         \
    X(ranges,     "Parts of a 1 MiB value")                                                       \
    X(attach,     "Attaching to a large cache")                                                   \
    X(scaling,    "From a small cache to a large one")                                            \
    X(resized,    "A resized cache against one created at that size")                             \
    X(density,    "Density as the size of values changes")                                        \
    X(rivals,     "Density beside other caches")                                                  \
    X(noeviction, "Filling a noeviction cache")                                                   \
    X(traces,     "Hit ratio on traces")                                                          \
    X(disk,       "The disk tier")                                                                \
    X(spilled,    "Hit ratio on traces, with a disk tier")                                        \
    X(advice,     "Advice against replays at other sizes")                                        \
    X(sampling,   "Hot keys, and the cost of sampling")                                           \
    X(events,     "Expiry events")                                                                \
    X(waits,      "Waiting")                                                                      \
    X(locks,      "Locks and rate limits")                                                        \
    X(nginx,      "In nginx, against lua_shared_dict")                                            \
    X(collections, "Hashes, lists, sets and sorted sets")                                         \
    X(bigkey,     "A very large collection")                                                      \
    X(serve,      "larder serve beside Redis")                                                    \
    X(signals,    "A worker is killed or stopped")                                                \
    X(losses,     "Where larder loses")
/* clang-format on */

#define SECTION_PROTOTYPE(name, title) void bench_##name(void);
SECTIONS(SECTION_PROTOTYPE)

#endif
