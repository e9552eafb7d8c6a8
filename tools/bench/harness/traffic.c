#include "traffic.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "keys.h"
#include "report.h"

/* Long enough to reach most of 100,000 skewed keys, and far more memory than a CPU caches. */
enum { SCRIPT_LENGTH_MAX = 1 << 21, DRAWS_PER_KEY = 32 };

static struct script *draw_from(uint64_t first, uint64_t keys, double skew, double share_of_sets)
{
    struct script *script = allocate(1, sizeof *script);
    script->length = MIN(SCRIPT_LENGTH_MAX, roundup(keys * DRAWS_PER_KEY, STEP));
    script->keys = keys_allocate(script->length);
    script->is_set = allocate(script->length, sizeof(bool));

    struct zipf *zipf = zipf_new(keys, skew);
    unsigned short seed[3] = {4, 5, 6};
    for (size_t i = 0; i < script->length; i++) {
        key_encode(script->keys + i * options.key_size, first + zipf_draw(zipf));
        script->is_set[i] = erand48(seed) < share_of_sets;
    }
    zipf_free(zipf);
    return script;
}

struct script *script_draw(uint64_t keys, double skew, double share_of_sets)
{
    return draw_from(0, keys, skew, share_of_sets);
}

struct script *script_of_misses(void)
{
    struct script *script = draw_from(unused_keys(), options.keys, options.zipf, 0);
    script->misses = true;
    return script;
}

void script_free(struct script *script)
{
    free(script->keys);
    free(script->is_set);
    free(script);
}

size_t script_start(const struct script *script, unsigned worker)
{
    /* Multiples of the golden ratio stay apart however many there are. */
    size_t steps = script->length / STEP;
    return (size_t)(fmod(worker * 0.618034, 1) * (double)steps) * STEP;
}

struct player {
    struct store *store;
    const struct script *script; /* NULL for new keys. */
    void *client;
    struct operations step;
    char *new_keys;
    bool all_sets[STEP];
    uint64_t next, played, failed;
};

static void *player_begin(void *arg, unsigned worker)
{
    struct player *player = allocate(1, sizeof *player);
    *player = *(struct player *)arg;
    player->client = store_connect(player->store);
    player->step = (struct operations){.count = STEP,
                                       .key_len = options.key_size,
                                       .value = allocate(1, options.value_size),
                                       .value_len = options.value_size};
    if (player->script) {
        player->next = script_start(player->script, worker);
    } else {
        player->next += (uint64_t)worker << 32;
        player->step.keys = player->new_keys = keys_allocate(STEP);
        player->step.is_set = memset(player->all_sets, true, STEP);
    }
    return player;
}

static uint64_t player_step(void *state)
{
    struct player *player = state;
    const struct script *script = player->script;
    if (script) {
        player->step.keys = script->keys + player->next * options.key_size;
        player->step.is_set = script->is_set + player->next;
        player->next = (player->next + STEP) % script->length;
    } else {
        for (size_t i = 0; i < STEP; i++)
            key_encode(player->new_keys + i * options.key_size, player->next++);
    }
    player->failed += player->store->peer->play(player->client, &player->step);
    player->played += STEP;
    return STEP;
}

static void player_end(void *state)
{
    struct player *player = state;
    bool misses = player->script && player->script->misses;
    uint64_t wrong = misses ? player->played - player->failed : player->failed;
    if (wrong)
        report_note("Beware: %s %s %.3g%% of a worker's operations.", player->store->peer->name,
                    misses ? "found a key in" : "missed or refused",
                    100.0 * (double)wrong / (double)player->played);
    store_disconnect(player->store, player->client);
    free(player->step.value);
    free(player->new_keys);
    free(player);
}

struct job script_job(struct store *store, const struct script *script)
{
    struct player *model = allocate(1, sizeof *model);
    *model = (struct player){store, script, .next = unused_keys()};
    return (struct job){.name = store->peer->name,
                        .threads = store->peer->threads_only,
                        .arg = model,
                        .begin = player_begin,
                        .step = player_step,
                        .end = player_end};
}

struct job loaded_job(const struct peer *peer, const struct script *script)
{
    struct store *store = store_start(peer, options.size, NULL);
    store_load(store, 0, options.keys);
    return script_job(store, script);
}

void store_fill(struct store *store)
{
    store_load(store, unused_keys(), items_in(store->size) / 4 * 5);
}

struct job new_keys_job(struct store *store)
{
    return script_job(store, NULL);
}

uint64_t unused_keys(void)
{
    static uint64_t ranges;
    return ++ranges << 40;
}
