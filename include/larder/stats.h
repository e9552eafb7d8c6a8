/* Counters and gauges. Include <larder.h>, not this file. */
#ifndef LARDER_STATS_H
#define LARDER_STATS_H

/**
 * Every statistic, as X(name, kind, help). A COUNTER only rises, and a GAUGE is a current level.
 * payload_bytes, overhead_bytes, dead_bytes and free_bytes sum to size_bytes. Append only: the
 * order is ABI.
 */
/* clang-format off */
#define LARDER_STATS(X)                                                                            \
    X(size_bytes,      GAUGE,   "The memory ceiling.")                                             \
    X(payload_bytes,   GAUGE,   "Keys and values, as stored.")                                     \
    X(overhead_bytes,  GAUGE,   "The index, record headers, padding and fixed tables.")            \
    X(dead_bytes,      GAUGE,   "Space of deleted, replaced or cleared items, not yet reused.")    \
    X(free_bytes,      GAUGE,   "Unused space, including the reserve for cleaning.")               \
    X(items,           GAUGE,   "Keys stored now, including expired ones not yet removed.")        \
    X(hits,            COUNTER, "Lookups that found a live item.")                                 \
    X(misses,          COUNTER, "Lookups that found no live item.")                                \
    X(writes,          COUNTER, "Items stored or changed.")                                        \
    X(deletes,         COUNTER, "Items removed on request.")                                       \
    X(expirations,     COUNTER, "Items dropped because their time was up.")                        \
    X(evictions,       COUNTER, "Live items dropped to make room.")                                \
    X(evicted_unread,  COUNTER, "Evictions of items that were never read.")                        \
    X(cleared,         COUNTER, "Items dropped by clearing the cache.")                            \
    X(refused_full,    COUNTER, "Writes refused because the policy could evict nothing.")          \
    X(refused_busy,    COUNTER, "Writes refused because stopped writers were in the way.")         \
    X(refused_too_big, COUNTER, "Writes refused for the size of the key or the value.")            \
    X(recoveries,      COUNTER, "Unfinished writes of dead processes that were cleaned up.")       \
    X(cleanings,       COUNTER, "Segments of the log emptied for reuse.")                          \
    X(moved_bytes,     COUNTER, "Bytes that the cleaner copied in order to keep them.")            \
    X(followed,        GAUGE,   "1 if the cache holds copies of a server's keys, or else 0.")      \
    X(link_up,         GAUGE,   "1 while a follower keeps those copies current, or else 0.")       \
    X(link_starts,     COUNTER, "Times that the link came up, which empties the cache.")           \
    X(invalidations,   COUNTER, "Keys reported as changed on the server, cached here or not.")     \
    X(item_bytes,      GAUGE,   "The payload, with each item's header, padding and slot.")         \
    X(disk_size_bytes, GAUGE,   "The size of the disk tier's file, or 0 if there is none.")        \
    X(disk_used_bytes, GAUGE,   "The part of that file which has been written.")                   \
    X(disk_items,      GAUGE,   "The items whose values are on the disk.")                         \
    X(disk_hits,       COUNTER, "Values read back from the disk.")                                 \
    X(disk_read_bytes, COUNTER, "The bytes of those values.")                                      \
    X(disk_read_us,    COUNTER, "The time that reading them took.")                                \
    X(disk_over_1ms,   COUNTER, "Reads from the disk that took over a millisecond.")               \
    X(disk_over_10ms,  COUNTER, "Reads from the disk that took over 10 milliseconds.")             \
    X(disk_spills,     COUNTER, "Values moved from memory to the disk.")                           \
    X(disk_sent_bytes, COUNTER, "Bytes written to the disk.")                                      \
    X(disk_evictions,  COUNTER, "Evictions of items that were on the disk.")                       \
    X(disk_overruns,   COUNTER, "Evictions of values that the disk did not take in time.")         \
    X(disk_errors,     COUNTER, "Reads and writes of the disk that failed.")                       \
    X(disk_damaged,    COUNTER, "Errors in which a value failed its checksum.")
/* clang-format on */

#define LARDER_STAT_FIELD(name, kind, help) uint64_t name;
#define LARDER_STAT_NUMBER(name, kind, help) LARDER_STAT_##name,

/** Each statistic's position in struct larder_stats. */
enum larder_stat { LARDER_STATS(LARDER_STAT_NUMBER) LARDER_STAT_COUNT };

/** A field for each row of LARDER_STATS. */
struct larder_stats {
    LARDER_STATS(LARDER_STAT_FIELD)
    uint64_t reserve[64 - LARDER_STAT_COUNT];
};

/** Sums the statistics of every process, past and present. Only inspects. */
enum larder_status larder_stats(struct larder *cache, struct larder_stats *stats);

/**
 * As larder_stats(), with each counter starting from 0 at the last larder_clear().
 *
 * @param since  Receives the time of that clear, or else of the cache's creation, in seconds since
 *               1970.
 */
enum larder_status larder_stats_since_clear(struct larder *cache, struct larder_stats *stats,
                                            uint64_t *since);

#endif
