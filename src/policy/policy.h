/*
 * A policy is one row of a table: which items it may evict, in what order it takes segments, and
 * what an item's heat means. Its functions are pure.
 */
#ifndef POLICY_POLICY_H
#define POLICY_POLICY_H

#include <stdbool.h>
#include <stdint.h>

enum scope { SCOPE_ALL, SCOPE_TIMED, SCOPE_NONE };

enum order {
    ORDER_OLDEST,
    ORDER_TWO_QUEUES, /* Probation's oldest if that queue is over its target, or else the oldest. */
    ORDER_RANDOM,
    ORDER_SOONEST, /* The segment with the earliest deadline. */
};

/* What the log's two queues are for. Other policies use only the first. */
enum { QUEUE_PROBATION = 0, QUEUE_MAIN = 1 }; /* ORDER_TWO_QUEUES */
enum { QUEUE_UNTIMED = 0, QUEUE_TIMED = 1 };  /* SCOPE_TIMED */

/* What a decision may depend on besides the item. */
struct moment {
    unsigned tick; /* An 8-bit clock that advances by 64 in one lap of the log. */
    bool young;    /* The item was written a moment ago. */
    uint32_t dice; /* Random. */
};

/* What an item's 8 bits of heat mean. */
struct meter {
    unsigned (*fresh)(unsigned tick);                     /* A new item's heat. */
    unsigned (*hit)(unsigned heat, struct moment moment); /* Its heat after a hit. */
    unsigned (*settled)(unsigned tick);                   /* The heat that no hit changes. */
    unsigned (*spared)(unsigned heat, bool on_probation); /* Its heat once it is copied on. */

    /* Its worth. The cleaner evicts items whose worth is at most a threshold, the cut. */
    uint64_t (*worth)(unsigned heat, unsigned tick, uint64_t deadline);

    /* If set, the cut is the lower quartile of a sample of the items. Otherwise the cut is 0. */
    bool sampled;
};

/*
 * The heat of meter_counter. Idle laps count how often the cleaner has spared the item while its
 * counter was 0 or, if it is a copy, at all. A use clears them.
 *
 *   7          2 1       0
 *   | idle laps  | counter |
 */
#define COUNTER_MAX 3U
#define IDLE_LAP (COUNTER_MAX + 1)
#define IDLE_MAX (UINT8_MAX / IDLE_LAP)

static inline unsigned idle_laps(unsigned heat)
{
    return heat / IDLE_LAP;
}

extern const struct meter meter_counter, meter_bit, meter_recency, meter_frequency, meter_deadline,
    meter_none;

struct policy {
    const char *name;
    enum scope scope;
    enum order order;
    const struct meter *meter;
};

#define POLICY_NOEVICTION 9
#define POLICY_COUNT 10

/* An arena stores the row's number, so append only. */
extern const struct policy policies[POLICY_COUNT];

/* Takes any letter case. Returns POLICY_COUNT for an unknown name. */
unsigned policy_number(const char *name);

static inline bool policy_may_evict(const struct policy *policy, bool timed)
{
    return policy->scope == SCOPE_ALL || (policy->scope == SCOPE_TIMED && timed);
}

#endif
