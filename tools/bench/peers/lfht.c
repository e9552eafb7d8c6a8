/* liburcu's lock-free table between threads, with QSBR, its quickest flavour. It never evicts. */
#include <err.h>
#include <string.h>
#include <urcu/urcu-qsbr.h>

#include <urcu/rculfhash.h>

#include "harness/options.h"
#include "harness/util.h"
#include "hash.h"
#include "peer.h"

struct table {
    struct cds_lfht *items;
    struct hash_secret secret;
};

struct item {
    struct cds_lfht_node node;
    struct rcu_head reclaim;
    char key_and_value[];
};

static void start(struct store *store)
{
    struct table *table = store->state = allocate(1, sizeof *table);
    unsigned long buckets = 1;
    while (buckets < 2 * options.keys)
        buckets *= 2;
    table->items = cds_lfht_new_flavor(buckets, buckets, buckets, 0, &urcu_qsbr_flavor, NULL);
    if (!table->items)
        errx(FAILED, "cannot make the rculfhash table");
    hash_choose(&table->secret);
}

static void *connect_thread(struct store *store)
{
    urcu_qsbr_register_thread();
    return store->state;
}

static void disconnect_thread(void *table)
{
    (void)table;
    urcu_qsbr_unregister_thread();
}

static int has_key(struct cds_lfht_node *node, const void *key)
{
    const struct item *item = caa_container_of(node, struct item, node);
    return memcmp(item->key_and_value, key, options.key_size) == 0;
}

static void reclaim(struct rcu_head *head)
{
    free(caa_container_of(head, struct item, reclaim));
}

static inline bool get(void *client, const char *key, size_t key_len, char *value, size_t size)
{
    struct table *table = client;
    struct cds_lfht_iter found;
    cds_lfht_lookup(table->items, hash_key(&table->secret, key, key_len), has_key, key, &found);
    struct cds_lfht_node *node = cds_lfht_iter_get_node(&found);
    if (node)
        memcpy(value, caa_container_of(node, struct item, node)->key_and_value + key_len, size);
    return node;
}

static inline bool set(void *client, const char *key, size_t key_len, const char *value,
                       size_t size)
{
    struct table *table = client;
    struct item *item = malloc(sizeof *item + key_len + size);
    if (!item)
        return false;
    cds_lfht_node_init(&item->node);
    memcpy(mempcpy(item->key_and_value, key, key_len), value, size);
    struct cds_lfht_node *old = cds_lfht_add_replace(
        table->items, hash_key(&table->secret, key, key_len), has_key, key, &item->node);
    if (old)
        urcu_qsbr_call_rcu(&caa_container_of(old, struct item, node)->reclaim, reclaim);
    return true;
}

/* Offline between steps, so that freeing is done in this peer's rounds and not in another's. */
static size_t play(void *table, const struct operations *operations)
{
    urcu_qsbr_thread_online();
    size_t failed = play_with(get, set, table, operations);
    urcu_qsbr_thread_offline();
    return failed;
}

const struct peer lfht_peer = {.name = "rculfhash",
                               .threads_only = true,
                               .start = start,
                               .connect = connect_thread,
                               .disconnect = disconnect_thread,
                               .get = get,
                               .set = set,
                               .play = play};
