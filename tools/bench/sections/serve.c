/* How many requests `larder serve` answers, and what one demanding client costs the others. */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "harness/keys.h"
#include "harness/members.h"
#include "harness/process.h"
#include "harness/report.h"
#include "harness/traffic.h"
#include "peers/redis.h"
#include "sections.h"

#define READ_IT "HGETALL " COLLECTION_KEY "\r\n"

enum { CLIENTS = 16, DEPTH = 32, REQUESTS = 64 * KIB, WIRE_BYTES = 16 * MIB };

/* Requests of one size, written out beforehand so that the client is not what is measured. */
struct wire {
    char *requests;
    size_t count, request_bytes, reply_bytes;
};

static struct wire wire_for(const struct script *script, bool sets)
{
    struct wire wire = {0};
    for (size_t i = 0; i == 0 || i < wire.count; i++) {
        const char *words[] = {sets ? "SET" : "GET", script->keys + i * options.key_size,
                               request_value};
        char *request;
        wire.request_bytes = (size_t)redisFormatCommandArgv(
            &request, 2 + sets, words, (size_t[]){3, options.key_size, options.value_size});
        if (i == 0) {
            wire.count =
                MIN(script->length, roundup(MIN(REQUESTS, WIRE_BYTES / wire.request_bytes), STEP));
            wire.requests = allocate(wire.count, wire.request_bytes);
        }
        memcpy(wire.requests + i * wire.request_bytes, request, wire.request_bytes);
        redisFreeCommand(request);
    }
    wire.reply_bytes = sets
                           ? strlen("+OK\r\n")
                           : (size_t)snprintf(NULL, 0, "$%" PRIu64 "\r\n\r\n", options.value_size) +
                                 options.value_size;
    return wire;
}

static void send_all(int fd, const void *bytes, size_t length)
{
    if (write(fd, bytes, length) != (ssize_t)length)
        err(FAILED, "a request cannot be sent");
}

/* Takes what has come, and gives its length. `first` says that it begins a reply, which is checked.
 */
static size_t take_replies(int fd, bool first)
{
    static char bytes[256 * KIB];
    ssize_t got = read(fd, bytes, sizeof bytes);
    if (got <= 0 || (first && (bytes[0] == '-' || (got > 1 && bytes[1] == '-'))))
        errx(FAILED, "a server missed a key, refused a request or hung up; give a larger --size");
    return (size_t)got;
}

/* ---- Requests a second. One process drives all the clients, as redis-benchmark does. ---- */

struct load {
    struct store *store;
    const struct wire *wire;
    size_t depth, next;
    int epoll;
    struct connection {
        int fd;
        size_t received;
    } connections[CLIENTS];
};

static void send_batch(struct load *load, struct connection *connection)
{
    const struct wire *wire = load->wire;
    send_all(connection->fd, wire->requests + load->next * wire->request_bytes,
             load->depth * wire->request_bytes);
    load->next = (load->next + load->depth) % wire->count;
    connection->received = 0;
}

static void *connect_all(void *arg, unsigned worker)
{
    struct load *load = arg;
    (void)worker;
    load->epoll = epoll_create1(0);
    for (struct connection *it = load->connections; it < load->connections + CLIENTS; it++) {
        it->fd = socket_connect(load->store->path);
        epoll_ctl(load->epoll, EPOLL_CTL_ADD, it->fd, &(struct epoll_event){EPOLLIN, {.ptr = it}});
        send_batch(load, it);
    }
    return load;
}

static uint64_t exchange(void *state)
{
    struct load *load = state;
    struct epoll_event events[CLIENTS];
    uint64_t answered = 0;
    while (answered < STEP) {
        for (int i = 0, count = epoll_wait(load->epoll, events, CLIENTS, -1); i < count; i++) {
            struct connection *it = events[i].data.ptr;
            it->received += take_replies(it->fd, !it->received);
            if (it->received == load->depth * load->wire->reply_bytes) {
                answered += load->depth;
                send_batch(load, it);
            }
        }
    }
    return answered;
}

static void report_rates(struct store *ours, struct store *theirs, const struct wire *wire,
                         const char *command)
{
    for (size_t depth = 1; depth <= DEPTH; depth *= DEPTH) {
        struct load loads[] = {{ours, wire, .depth = depth}, {theirs, wire, .depth = depth}};
        struct job jobs[COUNT(loads)];
        for (size_t i = 0; i < COUNT(loads); i++)
            jobs[i] = (struct job){loads[i].store->peer->name, 1, .arg = &loads[i],
                                   .begin = connect_all, .step = exchange};
        race(jobs, COUNT(jobs));

        char *measure = depth == 1 ? format("%s / Redis", command)
                                   : format("%s, pipelined by %zu / Redis", command, depth);
        report_ratio_as(measure, &jobs[0], &jobs[1], AT_LEAST(depth == 1 ? 1 : 1.2));
        free(measure);
    }
}

/* ---- One demanding client ---- */

static void load_hash(struct store *store, uint64_t members)
{
    enum { BATCH = 1000 };
    redisContext *redis = store_connect(store);
    for (uint64_t n = 0; n < members; n += BATCH) {
        for (uint64_t i = n; i < n + BATCH; i++)
            redisAppendCommand(redis, "HSET " COLLECTION_KEY " %010llu 0123456789",
                               (unsigned long long)i);
        for (uint64_t i = 0; i < BATCH; i++)
            freeReplyObject(redis_reply(redis));
    }
    store_disconnect(store, redis);
}

/* One client's round trips, for the length of a round. Gives their 99th percentile. */
static double others_tail(struct store *store, const struct wire *wire)
{
    enum { TRIPS_MAX = 1 << 20 };
    double *ns = allocate(TRIPS_MAX, sizeof *ns);
    int fd = socket_connect(store->path);
    uint64_t end = now_ns() + (uint64_t)(options.seconds * 4e9), began;
    size_t trips = 0;
    do {
        began = now_ns();
        send_all(fd, wire->requests + trips % wire->count * wire->request_bytes,
                 wire->request_bytes);
        for (size_t received = 0; received < wire->reply_bytes;)
            received += take_replies(fd, !received);
        ns[trips++] = (double)(now_ns() - began);
    } while (began < end && trips < TRIPS_MAX);
    close(fd);

    double tail = percentile(ns, trips, 0.99);
    free(ns);
    return tail;
}

static size_t hash_reply_bytes;

static void keep_reading(int fd)
{
    for (;;) {
        send_all(fd, READ_IT, strlen(READ_IT));
        for (size_t received = 0; received < hash_reply_bytes;)
            received += take_replies(fd, !received);
    }
}

static void wait_for_pop(int fd)
{
    send_all(fd, "BLPOP nothing 0\r\n", strlen("BLPOP nothing 0\r\n"));
}

static void stop_reading(int fd)
{
    send_all(fd, READ_IT READ_IT READ_IT, 3 * strlen(READ_IT));
}

/* The server finishes what a client asked for, and that must not slow the next round. */
static void await_quiet(struct store *store)
{
    redisContext *redis = store_connect(store);
    while (redis_info(redis, "clients", "connected_clients:") > 1)
        sleep_ns(1000000);
    store_disconnect(store, redis);
}

static void report_others(struct store *store, const struct wire *wire, const char *doing,
                          void (*act)(int fd))
{
    double ratios[ROUNDS_MAX], before[ROUNDS_MAX], during[ROUNDS_MAX];
    for (size_t round = 0; round < options.rounds; round++) {
        before[round] = others_tail(store, wire);
        pid_t actor = child_fork();
        if (actor == 0) {
            act(socket_connect(store->path));
            pause();
            _exit(0);
        }
        during[round] = others_tail(store, wire);
        child_kill(actor);
        ratios[round] = during[round] / before[round];
        await_quiet(store);
    }

    size_t round = median_round(ratios);
    char *measure = format("Others' p99 while one %s", doing);
    report(measure, ratios[round], "x", AT_MOST(2), "%.0f ns against %.0f ns before", during[round],
           before[round]);
    free(measure);
}

void bench_serve(void)
{
    uint64_t keys = MIN(options.keys, items_that_fit(options.size)),
             members = roundup(options.keys * 10, 1000);
    struct store *ours =
        store_start(&larder_serve_peer, options.size + size_for_members(members), NULL);
    struct store *theirs = store_start(&redis_peer, 2 * options.size, NULL);
    struct script *script = script_draw(keys, options.zipf, 0);
    struct wire gets = wire_for(script, false), sets = wire_for(script, true);

    report_note(
        "%d clients on a unix socket. Then one client gets strings, one at a time, while another "
        "reads a hash of %" PRIu64
        " fields, waits on a pop, or asks for the hash and reads nothing.",
        CLIENTS, members);
    store_load(ours, 0, keys);
    store_load(theirs, 0, keys);
    report_rates(ours, theirs, &gets, "GET");
    report_rates(ours, theirs, &sets, "SET");

    load_hash(ours, members);
    hash_reply_bytes = (size_t)snprintf(NULL, 0, "*%" PRIu64 "\r\n", 2 * members) +
                       2 * members * strlen("$10\r\n0123456789\r\n");
    report_others(ours, &gets, "reads it", keep_reading);
    report_others(ours, &gets, "waits", wait_for_pop);
    report_others(ours, &gets, "stops reading", stop_reading);
    free(gets.requests);
    free(sets.requests);
    script_free(script);
}
