#include "members.h"

#include <err.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "keys.h"
#include "peers/redis.h"
#include "util.h"

enum { MEMBER = 10, BATCH = 10000, CALLS = 32, SCORES = 1000000000 };

const struct command_row commands[COMMANDS] = {
    [HGET] = {"HGET", LARDER_HASH, 10},
    [SISMEMBER] = {"SISMEMBER", LARDER_SET, 10},
    [ZSCORE] = {"ZSCORE", LARDER_ZSET, 10},
    [HSET] = {"HSET", LARDER_HASH, 3},
    [SADD_SREM] = {"SADD and SREM", LARDER_SET, 3},
    [ZADD] = {"ZADD", LARDER_ZSET, 2},
    [LPUSH_RPOP] = {"LPUSH and RPOP", LARDER_LIST, 8},
};

const char *type_name(enum larder_type type)
{
    return (const char *[]){"String", "Hash", "List", "Set", "Sorted set"}[type];
}

uint64_t size_for_members(uint64_t count)
{
    return MAX(options.size, 256 * count);
}

static struct larder_member member_at(char bytes[MEMBER], uint64_t number, uint64_t score)
{
    memset(bytes, ':', MEMBER);
    key_encode(bytes, number);
    return (struct larder_member){bytes, MEMBER, bytes, MEMBER, (double)(score % SCORES), {0}};
}

static void add_to_larder(struct larder *cache, enum larder_type type,
                          const struct larder_member *members, size_t count)
{
    must(type == LARDER_ZSET   ? larder_zadd(cache, THE_COLLECTION, members, count, 0, NULL)
         : type == LARDER_HASH ? larder_hset(cache, THE_COLLECTION, members, count, NULL)
         : type == LARDER_SET  ? larder_sadd(cache, THE_COLLECTION, members, count, NULL)
                               : larder_lpush(cache, THE_COLLECTION, members, count, NULL));
}

static void append_add(redisContext *redis, enum larder_type type, const struct larder_member *m)
{
    if (type == LARDER_ZSET)
        redisAppendCommand(redis, "ZADD " COLLECTION_KEY " %d %b", (int)m->score, m->bytes,
                           m->length);
    else if (type == LARDER_HASH)
        redisAppendCommand(redis, "HSET " COLLECTION_KEY " %b %b", m->bytes, m->length, m->value,
                           m->value_len);
    else
        redisAppendCommand(redis, "%s " COLLECTION_KEY " %b", type == LARDER_SET ? "SADD" : "LPUSH",
                           m->bytes, m->length);
}

static void add_to_redis(redisContext *redis, enum larder_type type,
                         const struct larder_member *members, size_t count)
{
    for (size_t i = 0; i < count; i++)
        append_add(redis, type, &members[i]);
    for (size_t i = 0; i < count; i++)
        freeReplyObject(redis_reply(redis));
}

static void add(const struct store *store, void *client, enum larder_type type,
                const struct larder_member *members, size_t count)
{
    if (store->peer == &larder_peer)
        add_to_larder(client, type, members, count);
    else
        add_to_redis(client, type, members, count);
}

void members_load(struct store *store, enum larder_type type, uint64_t count)
{
    struct larder_member *members = allocate(BATCH, sizeof *members);
    char *bytes = allocate(BATCH, MEMBER);
    void *client = store_connect(store);
    if (store->peer == &larder_peer)
        larder_del(client, THE_COLLECTION);
    else
        freeReplyObject(redis_command(client, "DEL " COLLECTION_KEY));
    for (uint64_t first = 0; first < count; first += BATCH) {
        size_t batch = MIN(BATCH, count - first);
        for (size_t i = 0; i < batch; i++)
            members[i] = member_at(bytes + i * MEMBER, first + i, (uint64_t)lrand48());
        add(store, client, type, members, batch);
    }
    store_disconnect(store, client);
    free(bytes);
    free(members);
}

struct sender {
    struct store *store;
    enum command command;
    uint64_t count;
    void *client;
    unsigned worker;
    struct larder_members popped;
};

static void *begin(void *arg, unsigned worker)
{
    struct sender *sender = arg;
    sender->client = store_connect(sender->store);
    sender->worker = worker;
    srand48(getpid());
    return sender;
}

/* The reads, and the second command of each pair. */
static void ask_larder(struct sender *sender, const struct larder_member *m)
{
    struct larder *cache = sender->client;
    char value[MEMBER];
    double score;
    must(sender->command == HGET
             ? larder_hget(cache, THE_COLLECTION, m->bytes, m->length, value, sizeof value, NULL)
         : sender->command == SISMEMBER
             ? larder_sismember(cache, THE_COLLECTION, m->bytes, m->length)
         : sender->command == ZSCORE
             ? larder_zscore(cache, THE_COLLECTION, m->bytes, m->length, &score)
         : sender->command == SADD_SREM ? larder_srem(cache, THE_COLLECTION, m, 1, NULL)
                                        : larder_rpop(cache, THE_COLLECTION, 1, &sender->popped));
}

static void ask_redis(const struct sender *sender, const struct larder_member *m)
{
    const char *name = sender->command == SADD_SREM ? "SREM" : commands[sender->command].name;
    redisReply *reply =
        sender->command == LPUSH_RPOP
            ? redis_command(sender->client, "RPOP " COLLECTION_KEY)
            : redis_command(sender->client, "%s " COLLECTION_KEY " %b", name, m->bytes, m->length);
    if (reply->type != REDIS_REPLY_STRING && reply->integer != 1)
        errx(FAILED, "Redis has lost a member");
    freeReplyObject(reply);
}

static uint64_t step(void *state)
{
    struct sender *sender = state;
    enum command command = sender->command;
    bool adds = command >= HSET, asks = command != HSET && command != ZADD;
    /* Each worker adds set members from a range of its own, so every SADD adds a new one. */
    uint64_t first = command == SADD_SREM ? (sender->worker + 1) * sender->count : 0;
    char bytes[MEMBER], value[MEMBER];
    for (size_t i = 0; i < CALLS; i++) {
        uint64_t number = (uint64_t)lrand48(), other = (uint64_t)lrand48();
        struct larder_member member = member_at(bytes, first + number % sender->count, other);
        member.value = member_at(value, other, 0).bytes;
        if (adds)
            add(sender->store, sender->client, commands[command].type, &member, 1);
        if (asks && sender->store->peer == &larder_peer)
            ask_larder(sender, &member);
        else if (asks)
            ask_redis(sender, &member);
    }
    return CALLS * (adds + asks);
}

struct job command_job(struct store *store, enum command command, uint64_t count)
{
    struct sender *sender = allocate(1, sizeof *sender);
    *sender = (struct sender){.store = store, .command = command, .count = count};
    return (struct job){.name = store->peer->name, .arg = sender, .begin = begin, .step = step};
}
