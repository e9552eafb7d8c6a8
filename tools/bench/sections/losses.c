/* Work that another store's design suits better. One worker does each. */
#include <err.h>
#include <stdlib.h>

#include "harness/appends.h"
#include "harness/keys.h"
#include "harness/report.h"
#include "peers/lmdb_client.h"
#include "peers/peer.h"
#include "sections.h"

enum { SIDES = 2 };

static const char prefix[] = "user:7:";
static const char *const prefixed[] = {"user:7:cart", "user:7:name", "user:7:theme"};

struct user {
    struct store *store;
    void *client;
};

/* larder copies the whole value out. LMDB points into its map. */

static uint64_t look_in_larder(void *state)
{
    const struct user *user = state;
    must(larder_get(user->client, THE_STRING, request_value, MIB, NULL));
    return 1;
}

static uint64_t look_in_lmdb(void *state)
{
    const struct user *user = state;
    enum { LOOKS = 64 };
    char start[64];
    for (size_t i = 0; i < LOOKS; i++)
        if (!lmdb_peer.get(user->client, THE_STRING, start, sizeof start))
            errx(FAILED, "LMDB has lost a key");
    return LOOKS;
}

/* larder looks at every key. LMDB keeps them in order. */

static bool has_prefix(const void *key, size_t key_len)
{
    return key_len >= strlen(prefix) && memcmp(key, prefix, strlen(prefix)) == 0;
}

static uint64_t listed(size_t found)
{
    if (found != COUNT(prefixed))
        errx(FAILED, "listed %zu of %zu keys; --keys must fit in --size", found, COUNT(prefixed));
    return 1;
}

static uint64_t list_in_larder(void *state)
{
    const struct user *user = state;
    char key[LARDER_KEY_MAX];
    size_t key_len, found = 0;
    for (uint64_t cursor = 0; larder_scan(user->client, &cursor, key, &key_len, NULL) == LARDER_OK;)
        found += has_prefix(key, key_len);
    return listed(found);
}

static uint64_t list_in_lmdb(void *state)
{
    const struct lmdb_client *client = ((struct user *)state)->client;
    MDB_cursor *cursor;
    MDB_val key = {strlen(prefix), (void *)prefix}, value;
    size_t found = 0;
    lmdb_check(mdb_txn_renew(client->reader));
    lmdb_check(mdb_cursor_open(client->reader, client->dbi, &cursor));
    while (mdb_cursor_get(cursor, &key, &value, found ? MDB_NEXT : MDB_SET_RANGE) == MDB_SUCCESS &&
           has_prefix(key.mv_data, key.mv_size))
        found++;
    mdb_cursor_close(cursor);
    mdb_txn_reset(client->reader);
    return listed(found);
}

static void *begin(void *store, unsigned worker)
{
    (void)worker;
    struct user *user = allocate(1, sizeof *user);
    *user = (struct user){store, .client = store_connect(store)};
    long_string_store(store, user->client);
    for (size_t i = 0; i < COUNT(prefixed); i++)
        user->store->peer->set(user->client, prefixed[i], strlen(prefixed[i]), request_value, 1);
    return user;
}

static void compare(const char *task, uint64_t other_keys, uint64_t (*ours)(void *),
                    const struct peer *rival, uint64_t (*theirs)(void *))
{
    struct store *stores[] = {store_start(&larder_peer, options.size, NULL),
                              store_start(rival, options.size, NULL)};
    struct job jobs[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        store_load(stores[i], 0, other_keys);
        jobs[i] = (struct job){.name = stores[i]->peer->name,
                               .workers = 1,
                               .arg = stores[i],
                               .begin = begin,
                               .step = i ? theirs : ours};
    }
    race(jobs, COUNT(jobs));
    report_note("%s", task);
    report_ratio(&jobs[1], &jobs[0], NO_TARGET);
    for (size_t i = 0; i < SIDES; i++)
        store_stop(stores[i]);
}

void bench_losses(void)
{
    compare("Getting a 1 MiB value, of which only the start is then used.", 0, look_in_larder,
            &lmdb_peer, look_in_lmdb);
    compare("Listing the three keys that have a prefix.", options.keys, list_in_larder, &lmdb_peer,
            list_in_lmdb);
}
