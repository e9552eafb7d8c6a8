/* One interface to larder and to everything that it is compared with. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include <larder.h>
#include <sys/types.h>

/* A running cache. */
struct store {
    const struct peer *peer;
    uint64_t size;
    const char *policy; /* For larder and Redis. NULL is the default. */
    void *state;        /* The peer's own. larder's is its handle. */
    char *path;         /* A scratch path, for its socket or file. */
    pid_t server;       /* Or 0. */
};

/* What a timed loop does: a set or a get of each key. */
struct operations {
    size_t count;
    const char *keys; /* End to end. */
    size_t key_len;
    const bool *is_set;
    char *value; /* Sets store it, and gets copy to it. */
    size_t value_len;
};

/* A key, and the length of its value, for work that is not timed. */
struct request {
    const char *key;
    uint32_t key_len, value_len;
};

enum { REQUEST_VALUE_MAX = 1 << 20 };
extern char request_value[REQUEST_VALUE_MAX]; /* The bytes of every request's value. */

/* Whether the key was found, and copied out; whether the value was stored. */
typedef bool get_fn(void *client, const char *key, size_t key_len, char *value, size_t size);
typedef bool set_fn(void *client, const char *key, size_t key_len, const char *value, size_t size);

/* Adds 1 to a counter, which starts at 0, and gives the result. */
typedef int64_t incr_fn(void *client, const char *key, size_t key_len);

struct peer {
    const char *name;
    bool threads_only; /* Its workers are threads, not processes. */

    const char *(*left_out)(void); /* Optional: why it must not be started, or NULL if it may. */
    void (*start)(struct store *store);
    void (*stop)(struct store *store);     /* Optional. A server is stopped anyway. */
    void *(*connect)(struct store *store); /* Optional: if NULL, the client is store->state. */
    void (*disconnect)(void *client);      /* Optional. */
    pid_t (*worker_pid)(void *client);     /* Optional: another process acts for the client. */

    get_fn *get; /* These two are optional for a peer that has serve and held. */
    set_fn *set;
    size_t (*play)(void *client, const struct operations *operations); /* By play_with(). */
    /* Optional: by count_with(). */
    int64_t (*count)(void *client, const char *key, size_t key_len, size_t times);

    /* Optional: quicker forms of the store_ calls of these names, for a peer across a socket. */
    size_t (*serve)(void *client, const struct request *requests, size_t count);
    uint64_t (*held)(void *client, const struct request *requests, size_t count);
};

extern const struct peer larder_peer, baseline_peer, lfht_peer, lmdb_peer, redis_peer,
    memcached_peer;

/* Redis, sent 32 timed requests before the first reply is read. */
extern const struct peer redis_pipelined_peer;

/* `larder serve`, with the clients of redis_peer. */
extern const struct peer larder_serve_peer;

/* Boost's map, between processes and between threads. boost.c tells why they differ. */
extern const struct peer boost_peer, boost_threads_peer;

/* larder, with a TTL of an hour on every set. It can also serve a store of larder_peer. */
extern const struct peer larder_ttl_peer;

/*
 * The timed loop. Gives the number of misses and refusals. Each peer compiles its own copy, so
 * that no call through a pointer is added to an operation of a few nanoseconds.
 */
static inline __attribute__((always_inline)) size_t
play_with(get_fn *get, set_fn *set, void *client, const struct operations *operations)
{
    struct operations o = *operations;
    size_t failed = 0;
    for (size_t i = 0; i < o.count; i++, o.keys += o.key_len)
        failed += o.is_set[i] ? !set(client, o.keys, o.key_len, o.value, o.value_len)
                              : !get(client, o.keys, o.key_len, o.value, o.value_len);
    return failed;
}

/* The timed loop of increments, compiled in the same way. Gives the last result. */
static inline __attribute__((always_inline)) int64_t
count_with(incr_fn *incr, void *client, const char *key, size_t key_len, size_t times)
{
    int64_t result = 0;
    while (times--)
        result = incr(client, key, key_len);
    return result;
}

struct store *store_start(const struct peer *peer, uint64_t size, const char *policy);
void store_stop(struct store *store);

/* Each process or thread needs its own client. */
void *store_connect(struct store *store);
void store_disconnect(struct store *store, void *client);

/* Gets each key, and sets it on a miss. Gives the misses. */
size_t store_serve(struct store *store, void *client, const struct request *requests, size_t count);

/* The bytes of these keys and their values that can be read. */
uint64_t store_held(struct store *store, void *client, const struct request *requests,
                    size_t count);

/* Stores `count` keys, numbered from `first`, with values of options.value_size. */
void store_load(struct store *store, uint64_t first, uint64_t count);

/* How many such items would take that many bytes with no overhead. */
uint64_t items_in(uint64_t bytes);

/* A number of items that fills about half of `size`, so neither larder nor the baseline evicts. */
uint64_t items_that_fit(uint64_t size);

#endif
