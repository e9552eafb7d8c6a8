#include "rig/history.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

static const struct operation death = {.name = "(death)"};

const char *key_name(unsigned key)
{
    static const char *const names[KEYS] = {COLLIDING "a", COLLIDING "b", COLLIDING "c"};

    return names[key];
}

void keys_reset(struct larder *cache)
{
    struct larder_holder holder;

    for (unsigned key = 0; key < KEYS; key++) {
        larder_del(cache, S(key_name(key)));
        if (larder_lock_holder(cache, S(key_name(key)), &holder) == LARDER_OK)
            OK(larder_unlock(cache, S(key_name(key)), holder.fence));
    }
}

static struct act act_of(const struct history *history, const struct call *call,
                         struct larder *cache, uint64_t tokens[CALLERS][KEYS])
{
    return (struct act){cache, key_name(call->key),
                        history->first_number + 1 + (uint64_t)(call - history->calls),
                        .token = &tokens[call->caller][call->key]};
}

static struct call *begin(struct history *history, unsigned caller,
                          const struct operation *operation, unsigned key)
{
    REQUIRE(history->count < CALLS_MAX);
    history->calls[history->count] =
        (struct call){operation, caller, key, .began = ++history->clock};
    return &history->calls[history->count++];
}

/* Refusals, damage and the like: a cache that ran alone would never give these. */
static bool unexpected(const struct operation *operation, enum larder_status status)
{
    if (status == LARDER_FULL || status == LARDER_BUSY)
        return !(operation->traits & REFUSABLE);
    return operation->traits & CHORE ? status != LARDER_OK : status == LARDER_CORRUPT;
}

static bool is_quiet(const struct history *history)
{
    for (unsigned i = 0; i < history->count; i++)
        if (!history->calls[i].ended)
            return false;
    return true;
}

void history_call(struct history *history, struct larder *cache, unsigned caller,
                  const struct operation *operation, unsigned key)
{
    struct call *call = begin(history, caller, operation, key);
    struct act act = act_of(history, call, cache, history->tokens);
    uint64_t fence = history->fences[key];

    world.sleepers = history->sleepers;
    act.sleeper = &history->sleepers[caller];
    history->lossy |= operation->traits & LOSSY;
    call->status = operation->run(&act);
    call->seen = act.seen;
    call->ended = ++history->clock;
    if (unexpected(operation, call->status))
        ck_abort_msg("%s gave \"%s\": %s", operation->name, larder_status_name(call->status),
                     larder_last_error());
    if (operation->traits & FENCES && call->status == LARDER_OK) {
        ck_assert_uint_gt(*act.token, fence);
        history->fences[key] = MAX(history->fences[key], *act.token);
    }
    if (is_quiet(history))
        sleepers_verify(cache);
}

void history_death(struct history *history, unsigned caller)
{
    for (struct call *call = history->calls; call < history->calls + history->count; call++) {
        if (call->caller == caller && !call->ended) {
            call->cut = true;
            call->ended = ++history->clock;
        }
    }

    struct call *call = begin(history, caller, &death, 0);
    call->ended = ++history->clock;
    memset(history->sleepers, 0, sizeof history->sleepers);
}

bool history_has(const struct history *history, unsigned traits)
{
    for (unsigned i = 0; i < history->count; i++)
        if (history->calls[i].operation->traits & traits)
            return true;
    return false;
}

bool history_was_cut(const struct history *history, const char *name)
{
    for (unsigned i = 0; i < history->count; i++)
        if (history->calls[i].cut && strcmp(history->calls[i].operation->name, name) == 0)
            return true;
    return false;
}

/* ---- The search ---- */

/* How a call is fitted into the order. */
enum way { AS_IT_IS, AFTER_EVICTION, AFTER_LEASE_DROPPED, LEFT_OUT, WAYS };

struct search {
    const struct history *history;
    struct larder *cache;
    uint64_t tokens[CALLERS][KEYS];
    struct move {
        const struct call *call;
        enum way way;
    } moves[CALLS_MAX];
    bool astray; /* The search has backtracked, so the cache must be rebuilt from `moves`. */
};

/* Removes the key's lease as the cleaner may, or returns false if it is in force. */
static bool drop_unheld_lease(const struct act *act)
{
    const struct larder_lease_options at_once = {.no_wait = true};
    struct larder_item item;

    return larder_lease(SUBJECT, NULL, 0, &at_once, &item) == LARDER_MISS &&
           larder_del(SUBJECT) == LARDER_MISS;
}

/* Returns whether the results agree with those recorded. */
static bool make(struct search *search, struct move move)
{
    const struct call *call = move.call;
    struct act act = act_of(search->history, call, search->cache, search->tokens);

    if (move.way == LEFT_OUT)
        return true;
    if (call->operation == &death) {
        for (unsigned key = 0; key < KEYS; key++) {
            larder_release(act.cache, S(key_name(key)), search->tokens[call->caller][key]);
            larder_unlock(act.cache, S(key_name(key)), search->tokens[call->caller][key]);
        }
        return true;
    }
    if (move.way == AFTER_EVICTION &&
        (larder_exists(act.cache, S(act.key)) != LARDER_OK || larder_del(act.cache, S(act.key))))
        return false;
    if (move.way == AFTER_LEASE_DROPPED && !drop_unheld_lease(&act))
        return false;

    enum larder_status status = call->operation->run(&act);
    return call->cut || (status == call->status && act.seen == call->seen);
}

static void return_to(struct search *search, unsigned depth)
{
    if (!search->astray)
        return;
    larder_unfollow(search->cache);
    memset(search->tokens, 0, sizeof search->tokens);
    keys_reset(search->cache);
    for (unsigned i = 0; i < depth; i++)
        make(search, search->moves[i]);
}

static bool may_be_next(const struct history *history, const struct call *call, uint32_t left)
{
    for (; left; left &= left - 1)
        if (history->calls[__builtin_ctz(left)].ended < call->began)
            return false;
    return true;
}

/* Can the calls in the bit mask `left` follow the moves made so far? */
static bool extend(struct search *search, unsigned depth, uint32_t left)
{
    const struct history *history = search->history;

    for (enum way way = 0; way < WAYS; way++) {
        for (uint32_t rest = left; rest; rest &= rest - 1) {
            const struct call *call = &history->calls[__builtin_ctz(rest)];

            if (!may_be_next(history, call, left) || (way == LEFT_OUT && !call->cut) ||
                (way == AFTER_EVICTION && (!history->lossy || !call->operation->run)) ||
                (way == AFTER_LEASE_DROPPED && !(call->operation->traits & CHAINED)))
                continue;
            return_to(search, depth);
            search->astray = false;
            search->moves[depth] = (struct move){call, way};
            if (make(search, search->moves[depth]) &&
                extend(search, depth + 1, left & ~(rest & -rest)))
                return true;
            search->astray = true;
        }
    }
    return !left;
}

static void print(const struct history *history)
{
    for (const struct call *call = history->calls; call < history->calls + history->count; call++)
        fprintf(stderr, "  %2u to %2u  caller %u  %-14s %s  %s %.4" PRIx64 "\n", call->began,
                call->ended, call->caller, call->operation->name, key_name(call->key),
                call->cut ? "(cut short)" : larder_status_name(call->status), call->seen >> 48);
}

void history_check(const struct history *history)
{
    static struct larder *reference;
    struct search search = {.history = history, .astray = true};
    struct world outside = world;
    uint64_t now = *world.now;
    uint32_t left = 0;
    struct locals locals;

    /* The reference cache outlives a seed, so using it must not change the seeded state. */
    locals_save(&locals);
    if (!reference)
        reference = cache_open(NULL, &(struct larder_options){.size = MIB, .policy = "noeviction"});
    search.cache = reference;
    world.sleepers = NULL;
    for (unsigned i = 0; i < history->count; i++)
        left |= (uint32_t) !(history->calls[i].operation->traits & CHORE) << i;

    if (!extend(&search, 0, left)) {
        print(history);
        ck_abort_msg("the history is not linearizable");
    }
    locals_load(&locals);
    world = outside;
    *world.now = now;
}
