#include "serve/claims.h"

#include <stdlib.h>
#include <xxhash.h>

#include "cli/fail.h"

/* How far a command reaches. */
struct reach {
    unsigned flags;
    size_t keys;
    const struct larder_member *first;
    unsigned database; /* Of the first key. */
    bool several;
};

/* A parked command has one too, so that later commands on several keys cannot starve it. */
struct claim {
    TAILQ_ENTRY(claim) link;
    struct client *client;
    struct reach reach;
    size_t mask;
    uint64_t hashes[]; /* A hash table of its keys' hashes, in which 0 is an empty slot. */
};

static TAILQ_HEAD(, claim) claims = TAILQ_HEAD_INITIALIZER(claims);

static void visit_words(const struct verb *verb, const struct words *words, unsigned database,
                        key_fn *visit, void *arg)
{
    struct key_span keys = verb_keys(verb, words);

    FOR_EACH_KEY (n, keys)
        visit(arg, database, &words->at[n]);
}

unsigned command_keys(const struct client *client, key_fn *visit, void *arg)
{
    const struct multi *multi = &client->session.multi;
    const struct verb *verb = client->acting;

    if (!verb)
        return 0;
    if (client->ready_word) {
        visit(arg, client->session.database, &client->parser.words.at[client->ready_word]);
        return verb->flags;
    }
    if (!(verb->flags & RUNS_QUEUE)) {
        visit_words(verb, &client->parser.words, client->session.database, visit, arg);
        return verb->flags;
    }
    for (size_t i = 0; i < multi->count; i++) {
        struct queued *queued = multi_at(multi, i);
        const struct words words = queued_words(queued);

        visit_words(queued->verb, &words, queued->database, visit, arg);
    }
    return multi->flags;
}

static void widen(void *arg, unsigned database, const struct larder_member *key)
{
    struct reach *reach = arg;

    if (!reach->keys++) {
        reach->first = key;
        reach->database = database;
    }
    reach->several =
        reach->several || database != reach->database || !words_equal(key, reach->first);
}

static struct reach reach_of(const struct client *client)
{
    struct reach reach = {0};

    reach.flags = command_keys(client, widen, &reach);
    reach.several |= (reach.flags & EVERY_KEY) != 0;
    return reach;
}

/* Two keys of one hash only make a command wait for no reason. */
static uint64_t hash_of(unsigned database, const struct larder_member *key)
{
    return XXH3_64bits_withSeed(key->bytes, key->length, server.started_ms + database) | UINT64_C(1)
                                                                                             << 63;
}

static uint64_t *slot_of(struct claim *claim, uint64_t hash)
{
    size_t at = hash & claim->mask;

    while (claim->hashes[at] && claim->hashes[at] != hash)
        at = (at + 1) & claim->mask;
    return &claim->hashes[at];
}

static void add_key(void *arg, unsigned database, const struct larder_member *key)
{
    uint64_t hash = hash_of(database, key);

    *slot_of(arg, hash) = hash;
}

static void add_claim(struct client *client, struct reach reach)
{
    size_t slots = 1;

    while (slots <= 2 * reach.keys)
        slots *= 2;

    struct claim *claim = allocated(calloc(1, sizeof *claim + slots * sizeof *claim->hashes));
    *claim = (struct claim){.client = client, .reach = reach, .mask = slots - 1};
    command_keys(client, add_key, claim);
    TAILQ_INSERT_TAIL(&claims, claim, link);
    client->claim = claim;
}

void claims_make(struct client *client)
{
    struct reach reach = reach_of(client);

    if (reach.several)
        add_claim(client, reach);
}

void claims_park(struct client *client)
{
    add_claim(client, reach_of(client));
    client->parked = true;
}

struct search {
    struct claim *claim;
    bool found;
};

static void find_key(void *arg, unsigned database, const struct larder_member *key)
{
    struct search *search = arg;

    search->found = search->found || *slot_of(search->claim, hash_of(database, key));
}

/* Whether a command on every key must be kept apart from the other, whatever keys that names. */
static bool excludes(const struct reach *wide, const struct reach *other)
{
    if (!(wide->flags & EVERY_KEY))
        return false;
    return other->several || (wide->flags & WRITES && other->keys);
}

static bool conflicts(struct claim *claim, const struct client *client, const struct reach *reach)
{
    struct search search = {claim, false};

    if (!((claim->reach.flags | reach->flags) & WRITES) ||
        (claim->client->parked && !reach->several))
        return false;
    if (excludes(&claim->reach, reach) || excludes(reach, &claim->reach))
        return true;
    command_keys(client, find_key, &search);
    return search.found;
}

bool claims_conflict(const struct client *client)
{
    struct claim *claim;

    if (TAILQ_EMPTY(&claims))
        return false;

    const struct reach reach = reach_of(client);
    TAILQ_FOREACH (claim, &claims, link)
        if (conflicts(claim, client, &reach))
            return true;
    return false;
}

static void drop(struct claim *claim)
{
    claim->client->claim = NULL;
    claim->client->parked = false;
    TAILQ_REMOVE(&claims, claim, link);
    free(claim);
}

void claims_release(struct client *client)
{
    struct claim *claim, *next;

    if (!client->claim)
        return;
    drop(client->claim);
    TAILQ_FOREACH_SAFE (claim, &claims, link, next) {
        if (claim->client->parked) {
            client_schedule(claim->client);
            drop(claim);
        }
    }
}
