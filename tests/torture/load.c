#include "torture/load.h"

#include <inttypes.h>

#define VALUE_MAX (24 * KIB)
#define DIGIT_BITS 10

#define KEYS_THAT_FIT 150
#define TINY_FIRST 2000000 /* The keys from this one on have tiny values. */
#define TINY_KEYS 30000
#define TINY_BURST 8

volatile bool *load_is_tiny;

static const struct {
    const char *policy;
    uint64_t keys;
} kinds[CACHES] = {{"noeviction", KEYS_THAT_FIT}, {"volatile-lru", 4000}, {"adaptive", 4000}};

void load_open(struct larder *caches[CACHES])
{
    for (unsigned i = 0; i < CACHES; i++)
        OK(larder_open(kinds[i].policy,
                       &(struct larder_options){.size = MIB, .policy = kinds[i].policy},
                       &caches[i]));
}

/* A value starts with its version. That and the key decide its length and its other bytes. */
static size_t length_of(uint64_t key, uint64_t version)
{
    uint64_t dice = draw(&(uint64_t){key ^ version << 20});

    if (key >= TINY_FIRST)
        return sizeof version + dice % 8;
    return sizeof version + (dice >> 8) % (dice % 16 ? 1000 : VALUE_MAX - sizeof version);
}

static enum larder_status put(struct larder *cache, uint64_t key, uint64_t version,
                              struct larder_put_options options)
{
    unsigned char value[VALUE_MAX];
    size_t length = length_of(key, version);

    memcpy(value, &version, sizeof version);
    pattern_fill(value + sizeof version, length - sizeof version, key ^ version << 20);
    return larder_put(cache, KEY(key), value, length, &options);
}

typedef enum larder_status read_fn(struct larder *, const void *, size_t, void *, size_t,
                                   struct larder_item *);

/* Gives the version of an intact value, or 0 for a miss. */
static uint64_t get(read_fn *read, struct larder *cache, uint64_t key, struct larder_item *item)
{
    unsigned char value[VALUE_MAX];
    uint64_t version;
    enum larder_status status = read(cache, KEY(key), value, sizeof value, item);

    if (status == LARDER_MISS)
        return 0;
    OK(status);
    memcpy(&version, value, sizeof version);
    if (item->length != length_of(key, version) ||
        !pattern_matches(value + sizeof version, item->length - sizeof version,
                         key ^ version << 20))
        ck_abort_msg("key %" PRIu64 " has a wrong value", key);
    return version;
}

static void allow(enum larder_status status)
{
    if (status != LARDER_MISS && status != LARDER_EXISTS && status != LARDER_CHANGED)
        OK(status);
}

static void use_lease(struct larder *cache, uint64_t key, uint64_t version, uint64_t ttl_ms)
{
    unsigned char value[VALUE_MAX];
    struct larder_item item;
    enum larder_status status =
        larder_lease(cache, KEY(key), value, sizeof value,
                     &(struct larder_lease_options){.no_wait = true}, &item);

    if (status == LARDER_MISS)
        status = put(
            cache, key, version,
            (struct larder_put_options){LARDER_IF_LEASED, .ttl_ms = ttl_ms, .token = item.token});
    allow(status);
}

static void use_shared_key(struct larder *cache, uint64_t key, uint64_t *seed)
{
    uint64_t version = draw(seed) | 1, ttl_ms = draw(seed) % 4 ? 3600000 : 1 + draw(seed) % 20;
    struct larder_item item;

    switch (draw(seed) % 12) {
    case 0:
        allow(larder_del(cache, KEY(key)));
        break;
    case 1:
        allow(larder_touch(cache, KEY(key), ttl_ms));
        break;
    case 2:
        allow(put(cache, key, version,
                  (struct larder_put_options){LARDER_IF_ABSENT, .ttl_ms = ttl_ms}));
        break;
    case 3:
        if (get(larder_read_token, cache, key, &item))
            allow(put(cache, key, version,
                      (struct larder_put_options){LARDER_IF_UNCHANGED, .ttl_ms = ttl_ms,
                                                  .token = item.token}));
        break;
    case 4:
        get(larder_take, cache, key, &item);
        break;
    case 5:
        use_lease(cache, key, version, ttl_ms);
        break;
    case 6 ... 8:
        OK(put(cache, key, version, (struct larder_put_options){.ttl_ms = ttl_ms}));
        break;
    default:
        get(larder_read, cache, key, &item);
    }
}

/* All workers add to one number, each to a digit of its own, so each knows what that must be. */
static uint64_t add_to_digit(struct larder *cache, unsigned worker, int64_t delta)
{
    int64_t sum;

    OK(larder_incr(cache, S("digits"), delta * (INT64_C(1) << DIGIT_BITS * worker), 0, &sum));
    return (uint64_t)sum >> DIGIT_BITS * worker & ((1 << DIGIT_BITS) - 1);
}

static int64_t digit_after(uint64_t increments)
{
    return (int64_t)(increments % (1 << DIGIT_BITS));
}

/* Each of these freezes the counter's cell, and writes its value to a new record. */
static void rewrite_digits(struct larder *cache, bool may_have_ttl, uint64_t *seed)
{
    uint64_t choice = draw(seed) % 3;
    struct larder_item item;
    char text[32];

    if (choice == 0 && may_have_ttl)
        OK(larder_touch(cache, S("digits"), 3600000 + draw(seed) % 3600000));
    else if (choice == 1)
        OK(larder_read_token(cache, S("digits"), text, sizeof text, &item));
    else
        OK(larder_append(cache, S("digits"), "", 0, NULL));
}

static uint64_t add_to_field(struct larder *cache, unsigned worker, int64_t delta)
{
    int64_t sum;

    OK(larder_hincrby(cache, S("hash"), &worker, sizeof worker, delta, &sum));
    return (uint64_t)sum;
}

/* Other fields come and go, so that the hash is a tree that keeps changing its shape. */
static void reshape_hash(struct larder *cache, uint64_t *seed)
{
    uint64_t name = draw(seed) % 150;
    struct larder_member field = {&name, sizeof name, .value_len = name % 50 ? 60 : 3000};
    unsigned char value[3000];
    size_t length = field.value_len;

    enum larder_status status =
        larder_hget(cache, S("hash"), &name, sizeof name, value, sizeof value, &length);
    allow(status);
    REQUIRE(length == field.value_len && (status || pattern_matches(value, length, name)));

    pattern_fill(value, length, name);
    field.value = value;
    OK((status == LARDER_OK ? larder_hdel : larder_hset)(cache, S("hash"), &field, 1, NULL));
}

static uint64_t own_key(unsigned worker)
{
    return 1000000 + worker;
}

struct succession {
    uint64_t key, version;
};

static enum larder_status write_next_version(void *arg, struct larder *view)
{
    const struct succession *last = arg;
    unsigned char value[VALUE_MAX];
    enum larder_status status = larder_take(view, KEY(last->key), value, sizeof value, NULL);

    if (status != LARDER_OK && status != LARDER_MISS)
        return status;
    return put(view, last->key, last->version + 1,
               (struct larder_put_options){.when = LARDER_IF_ABSENT});
}

/* Each holder finds a lower fence than its own, and nobody replaces its own until it lets go. */
static void use_lock(struct larder *cache)
{
    uint64_t fence, stored = 0;
    enum larder_status status = larder_lock(cache, S("lock"), NULL, &fence);

    allow(status);
    if (status != LARDER_OK)
        return;
    allow(larder_get(cache, S("fence"), &stored, sizeof stored, NULL));
    REQUIRE(stored < fence);
    OK(larder_set(cache, S("fence"), &fence, sizeof fence, 0));
    OK(larder_extend_lock(cache, S("lock"), fence, 3600000, false));
    OK(larder_get(cache, S("fence"), &stored, sizeof stored, NULL));
    REQUIRE(stored == fence);
    OK(larder_unlock(cache, S("lock"), fence));
}

/* It pops more than it pushes, so the queue is often absent, and pushes have waiters to wake. */
static void use_queue(struct larder *cache, uint64_t *seed)
{
    const struct larder_member queue = {.bytes = "queue", .length = 5};
    unsigned char job[500];
    struct larder_member pushed = {.bytes = job, .length = 1 + draw(seed) % sizeof job};
    struct larder_members popped = {0};

    pattern_fill(job, pushed.length, pushed.length);
    if (draw(seed) % 2)
        OK(larder_rpush(cache, queue.bytes, queue.length, &pushed, 1, NULL));
    allow(larder_bpop(cache, &queue, 1,
                      &(struct larder_pop_options){.count = 2, .wait = &(struct larder_wait){0}},
                      NULL, &popped));
    for (size_t i = 0; i < popped.count; i++)
        REQUIRE(pattern_matches(popped.at[i].bytes, popped.at[i].length, popped.at[i].length));
    larder_members_free(&popped);
}

void load_resume(struct larder *const *caches, unsigned worker, volatile struct ledger *ledger)
{
    for (unsigned i = 0; i < KEPT; i++) {
        uint64_t digit = add_to_digit(caches[i], worker, 0);
        uint64_t version = get(larder_read, caches[i], own_key(worker), &(struct larder_item){0});
        uint64_t field = add_to_field(caches[i], worker, 0);

        ledger->field[i] += field == ledger->field[i] + 1;
        ledger->increments[i] += (int64_t)digit == digit_after(ledger->increments[i] + 1);
        ledger->versions[i] += version == ledger->versions[i] + 1;
        REQUIRE((int64_t)digit == digit_after(ledger->increments[i]));
        REQUIRE(version == ledger->versions[i]);
        REQUIRE(field == ledger->field[i]);
    }
}

void load_step(struct larder *const *caches, unsigned worker, volatile struct ledger *ledger,
               uint64_t *seed)
{
    unsigned i = (unsigned)(draw(seed) % CACHES), choice = (unsigned)(draw(seed) % 8);
    struct larder *cache = caches[i];

    if (i < KEPT && choice == 0) {
        int64_t next = digit_after(ledger->increments[i] + 1);

        REQUIRE((int64_t)add_to_digit(cache, worker, next - digit_after(ledger->increments[i])) ==
                next);
        ledger->increments[i]++;
        if (draw(seed) % 8 == 0)
            rewrite_digits(cache, strcmp(kinds[i].policy, "noeviction") == 0, seed);
    } else if (i < KEPT && choice == 1) {
        REQUIRE(get(larder_read, cache, own_key(worker), &(struct larder_item){0}) ==
                ledger->versions[i]);
        if (draw(seed) % 2)
            OK(larder_transact(cache, KEY(own_key(worker)), write_next_version,
                               &(struct succession){own_key(worker), ledger->versions[i]}));
        else
            OK(put(cache, own_key(worker), ledger->versions[i] + 1,
                   (struct larder_put_options){0}));
        ledger->versions[i]++;
    } else if (i < KEPT && choice == 2) {
        REQUIRE(add_to_field(cache, worker, 1) == ledger->field[i] + 1);
        ledger->field[i]++;
        reshape_hash(cache, seed);
    } else if (i < KEPT && choice == 3 && draw(seed) % 4 == 0) {
        use_lock(cache);
        use_queue(cache, seed);
    } else if (*load_is_tiny && kinds[i].keys > KEYS_THAT_FIT) {
        for (unsigned burst = 0; burst < TINY_BURST; burst++)
            use_shared_key(cache, TINY_FIRST + draw(seed) % TINY_KEYS, seed);
    } else {
        use_shared_key(cache, draw(seed) % (draw(seed) % 4 ? kinds[i].keys : 8), seed);
    }
    ledger->operations++;
}
