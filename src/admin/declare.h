/*
 * Options are declarations: each takes effect when it differs from the last declaration that was
 * applied. A declaration never makes an open fail. What cannot be applied yet is pending.
 *
 * Each handle posts the rank of its size, policy, event ring and disk size as a lock
 * (arena/locks.h). A larger size, and a policy that evicts less, rank higher. A handle does not
 * apply its value while another posts a higher rank. Raising a setting loses nothing, so any handle
 * does that at once. Lowering one loses items, so a handle does that only once: in larder_open()
 * or, if it creates on writing, from its first write on. See enum occasion.
 */
#ifndef ADMIN_DECLARE_H
#define ADMIN_DECLARE_H

#include "admin/obstacle.h"
#include "admin/request.h"
#include "arena/arena.h"

enum { REGION_DECLARATIONS = 15 };
extern const struct region_spec declarations_region;

/* The rebuilds of this file that did not succeed. */
struct attempts {
    uint64_t goal;       /* A digest of the settings that they were to apply. */
    uint64_t unfinished; /* How many in a row wasted a copy. */
    uint64_t began;      /* When the last attempt began, by clock_now(). */
    uint64_t obstacle;   /* What stopped it. */
};

/*
 * Advisory: a race between declarers leaves one of their values, and the next declare() corrects
 * it.
 */
struct declarations {
    uint64_t applied[SETTING_COUNT]; /* The last declaration applied, or 0 while it is changing. */
    uint64_t pending[SETTING_COUNT]; /* A declaration that cannot be applied yet, or 0. */
    uint64_t overridden[SETTING_COUNT]; /* What was pending when an administrator chose a value. */
    uint64_t obstacle[SETTING_COUNT];   /* Why each one is pending. */
    struct attempts attempts;
};

static inline struct declarations *declarations_of(const struct arena *arena)
{
    return arena->region[REGION_DECLARATIONS];
}

/* Notes that a value has taken effect. */
void declarations_note(struct declarations *declarations, enum setting setting, uint64_t value);

/* Notes an administrator's change, which no declaration made so far may undo. */
void declarations_override(struct declarations *declarations, enum setting setting);

/* Why the first pending setting is pending, and the remedy, or NULL if none is. */
const char *declarations_explain(const struct declarations *declarations);

/* The value that the request declares, if that has yet to take effect, or else 0. */
uint64_t declare_unapplied(const struct arena *arena, const struct request *request,
                           enum setting setting);

/* The current value of the size, the policy, the event ring's size or the disk's. */
uint64_t setting_in_force(const struct arena *arena, enum setting setting);

/* Posts a writer's declarations, for as long as it has the arena mapped. */
void declare_post(const struct arena *arena, const struct request *request);

/* A handle's progress in applying its declarations. Each mask has a bit per setting. */
struct declarer {
    unsigned waiting; /* Still to be applied. */
    unsigned failed;  /* Not to be tried again in this arena. */
};

#define DECLARER_START ((struct declarer){(1U << SETTING_COUNT) - 1, 0})

enum occasion {
    OCCASION_ATTACH, /* The handle may never have written. Lowers nothing. */
    OCCASION_OPEN,   /* larder_open(). Lowers the size in one go. */
    OCCASION_WRITE,  /* A write. Lowers the size by one slice: see resize_slice(). */
};

/*
 * False if the request's value would lower a setting, and this occasion or the request's flags
 * forbid that.
 */
bool declare_allowed(const struct arena *arena, const struct request *request, enum setting setting,
                     enum occasion occasion);

/* When to call again, from the least urgent to the most. */
enum urgency { URGENCY_NEXT_SECOND, URGENCY_SOON, URGENCY_NEXT_WRITE };

/* Applies what it can of a request's declarations. */
enum urgency declare(struct arena *arena, const struct request *request, struct declarer *declarer,
                     enum occasion occasion);

#endif
