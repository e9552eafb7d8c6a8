/* LMDB as a cache would use it: in memory, never synced, a transaction for each operation. */
#include "lmdb_client.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "harness/options.h"
#include "harness/util.h"
#include "peer.h"

void lmdb_check(int code)
{
    if (code != MDB_SUCCESS)
        errx(FAILED, "LMDB: %s", mdb_strerror(code));
}

/* An environment may not cross a fork, so each client opens the file. */
static void *connect_to(struct store *store)
{
    /* LMDB cannot evict, so its map is far larger than the data. The file is sparse. */
    size_t map_size = 16 * (store->size + options.keys * (options.key_size + options.value_size));
    struct lmdb_client *client = allocate(1, sizeof *client);
    lmdb_check(mdb_env_create(&client->env));
    lmdb_check(mdb_env_set_mapsize(client->env, map_size));
    lmdb_check(mdb_env_set_maxreaders(client->env, options.processes + 1));
    lmdb_check(
        mdb_env_open(client->env, store->path, MDB_NOSUBDIR | MDB_NOSYNC | MDB_WRITEMAP, 0600));
    lmdb_check(mdb_txn_begin(client->env, NULL, MDB_RDONLY, &client->reader));
    lmdb_check(mdb_dbi_open(client->reader, NULL, 0, &client->dbi));
    mdb_txn_reset(client->reader);
    return client;
}

static void disconnect(void *arg)
{
    struct lmdb_client *client = arg;
    mdb_txn_abort(client->reader);
    mdb_env_close(client->env);
    free(client);
}

static void start(struct store *store)
{
    disconnect(connect_to(store));
}

static inline bool get(void *arg, const char *key, size_t key_len, char *value, size_t size)
{
    struct lmdb_client *client = arg;
    MDB_val found;
    lmdb_check(mdb_txn_renew(client->reader));
    bool hit = mdb_get(client->reader, client->dbi, &(MDB_val){key_len, (void *)key}, &found) == 0;
    if (hit)
        memcpy(value, found.mv_data, size);
    mdb_txn_reset(client->reader);
    return hit;
}

static inline bool set(void *arg, const char *key, size_t key_len, const char *value, size_t size)
{
    struct lmdb_client *client = arg;
    MDB_txn *writer;
    lmdb_check(mdb_txn_begin(client->env, NULL, 0, &writer));
    lmdb_check(mdb_put(writer, client->dbi, &(MDB_val){key_len, (void *)key},
                       &(MDB_val){size, (void *)value}, 0));
    lmdb_check(mdb_txn_commit(writer));
    return true;
}

static size_t play(void *client, const struct operations *operations)
{
    return play_with(get, set, client, operations);
}

const struct peer lmdb_peer = {.name = "LMDB",
                               .start = start,
                               .connect = connect_to,
                               .disconnect = disconnect,
                               .get = get,
                               .set = set,
                               .play = play};
