#include "serve/blocked.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/clock.h"
#include "cli/fail.h"
#include "serve/awaited.h"
#include "serve/claims.h"

/* A client's place in line for one key. */
struct waiter {
    TAILQ_ENTRY(waiter) link;
    struct block *block;
    struct awaited *awaited;
    size_t word;
};

struct block {
    struct client *client;
    enum larder_type type;
    uint64_t deadline_ms; /* 0 if it is not among the timed. */
    TAILQ_ENTRY(block) timed_link;
    size_t count;
    struct waiter waiters[];
};

static TAILQ_HEAD(blocks, block) timed = TAILQ_HEAD_INITIALIZER(timed); /* Soonest first. */
static TAILQ_HEAD(, awaited) ready = TAILQ_HEAD_INITIALIZER(ready);

static void mark_ready(struct awaited *awaited)
{
    if (!awaited->ready)
        TAILQ_INSERT_TAIL(&ready, awaited, ready_link);
    awaited->ready = true;
}

static void unmark(struct awaited *awaited)
{
    if (awaited->ready)
        TAILQ_REMOVE(&ready, awaited, ready_link);
    awaited->ready = false;
}

/* Timeouts are mostly alike, so the place is near the end. */
static void start_timer(struct block *block, uint64_t timeout_ms)
{
    struct block *before = TAILQ_LAST(&timed, blocks);

    block->deadline_ms = clock_ms(CLOCK_MONOTONIC) + timeout_ms + 1;
    while (before && before->deadline_ms > block->deadline_ms)
        before = TAILQ_PREV(before, blocks, timed_link);
    if (before)
        TAILQ_INSERT_AFTER(&timed, before, block, timed_link);
    else
        TAILQ_INSERT_HEAD(&timed, block, timed_link);
}

static void stop_timer(struct block *block)
{
    if (block->deadline_ms)
        TAILQ_REMOVE(&timed, block, timed_link);
    block->deadline_ms = 0;
}

void block(struct client *client)
{
    const struct words *words = &client->parser.words;
    struct key_span keys = verb_keys(client->acting, words);
    struct block *block =
        allocated(malloc(sizeof *block + (keys.end - keys.first) * sizeof(struct waiter)));

    *block = (struct block){client, client->outcome.awaited};
    FOR_EACH_KEY (n, keys) {
        struct awaited *awaited = awaited_find(client->session.database, &words->at[n]);
        struct waiter *waiter = &block->waiters[block->count++];

        if (!awaited) {
            awaited = awaited_add(client->session.database, &words->at[n]);
            TAILQ_INIT(&awaited->waiters);
        }
        *waiter = (struct waiter){.block = block, .awaited = awaited, .word = n};
        TAILQ_INSERT_TAIL(&awaited->waiters, waiter, link);
        mark_ready(awaited);
    }
    if (client->outcome.timeout_ms)
        start_timer(block, client->outcome.timeout_ms);
    client->block = block;
    tally_add(&server.blocked, 1);
}

void unblock(struct client *client)
{
    struct block *block = client->block;

    if (!block)
        return;
    for (struct waiter *waiter = block->waiters; waiter < block->waiters + block->count; waiter++) {
        TAILQ_REMOVE(&waiter->awaited->waiters, waiter, link);
        if (TAILQ_EMPTY(&waiter->awaited->waiters)) {
            unmark(waiter->awaited);
            awaited_remove(waiter->awaited);
        }
    }
    stop_timer(block);
    free(block);
    client->block = NULL;
    client->unblocking = STILL_BLOCKED;
    tally_add(&server.blocked, (uint64_t)-1);
}

/* After a waiter's pop, its key goes first, so that it is emptied before another is begun. */
static void note_key(void *arg, unsigned database, const struct larder_member *key)
{
    const struct client *client = arg;
    struct awaited *awaited = awaited_find(database, key);

    if (awaited && client->ready_word) {
        unmark(awaited);
        TAILQ_INSERT_HEAD(&ready, awaited, ready_link);
        awaited->ready = true;
    } else if (awaited) {
        mark_ready(awaited);
    }
}

void blocked_note_command(struct client *client)
{
    if (server.blocked)
        command_keys(client, note_key, client);
}

void blocked_note_workers(void)
{
    awaited_collect(mark_ready);
}

bool blocked_have_news(void)
{
    return !TAILQ_EMPTY(&ready);
}

static bool can_be_served(const struct client *client)
{
    return !client->aside && !client->doomed && !client->closing &&
           client->unblocking == STILL_BLOCKED;
}

/* The key is no longer ready. The pop will note it again, for the next in line. */
struct client *blocked_next(void)
{
    struct awaited *awaited;
    struct larder_item item;
    struct waiter *waiter;

    while ((awaited = TAILQ_FIRST(&ready))) {
        unmark(awaited);
        if (larder_peek(server.host.databases[awaited->database].cache, awaited->bytes,
                        awaited->key.length, NULL, 0, &item) != LARDER_OK)
            continue;
        TAILQ_FOREACH (waiter, &awaited->waiters, link) {
            if (waiter->block->type == item.type && can_be_served(waiter->block->client)) {
                waiter->block->client->ready_word = waiter->word;
                return waiter->block->client;
            }
        }
    }
    return NULL;
}

int blocked_expire(void)
{
    for (struct block *block; (block = TAILQ_FIRST(&timed));) {
        uint64_t now = clock_ms(CLOCK_MONOTONIC);

        if (block->deadline_ms > now)
            return (int)MIN(block->deadline_ms - now, INT_MAX);
        stop_timer(block);
        block->client->unblocking = TIMED_OUT;
        client_schedule(block->client);
    }
    return -1;
}
