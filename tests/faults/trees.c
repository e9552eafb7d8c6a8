/* A call on a large hash, with a rival's writes and cleaning between its loads. */
#include <unistd.h>

#include "base/clock.h"
#include "faults/victim.h"
#include "rig/fillers.h"
#include "rig/stage.h"
#include "support/workers.h"

#define KEY_NAME S("hash")
#define FIELDS 900
#define SHORT_VALUE 40
#define LONG_VALUE 2500 /* It needs chunks of its own. */

static struct interruptions {
    struct larder *cache;
    void (*rival)(struct larder *cache);
    unsigned every, most;
    unsigned loads, count;
} plan;

static void before_access(const char *point, uintptr_t site)
{
    (void)site;
    if (point != READING || ++plan.loads % plan.every || plan.count == plan.most)
        return;
    world.before = NULL;
    plan.count++;
    plan.rival(plan.cache);
    world.before = before_access;
}

/* From now on the rival runs after every so many loads, at most so many times. */
static void interrupt(struct larder *cache, void (*rival)(struct larder *), unsigned every,
                      unsigned most)
{
    plan = (struct interruptions){cache, rival, .every = every, .most = most};
    world.before = before_access;
}

/* Returns how often the rival ran. */
static unsigned stop_interrupting(void)
{
    world.before = NULL;
    return plan.count;
}

/* Field n has the pattern n for its value. Sets the first, and every so many after it. */
static void set_fields(struct larder *cache, uint64_t first, uint64_t step, size_t length)
{
    uint64_t names[FIELDS];
    struct larder_member fields[FIELDS];
    unsigned char values[FIELDS * SHORT_VALUE];
    size_t count = 0;

    for (uint64_t n = first; n < FIELDS; n += step, count++) {
        REQUIRE((count + 1) * length <= sizeof values);
        names[count] = n;
        pattern_fill(values + count * length, length, n);
        fields[count] = (struct larder_member){&names[count], sizeof n,
                                               .value = values + count * length, length};
    }
    OK(larder_hset(cache, KEY_NAME, fields, count, NULL));
}

static void read_all(struct larder *cache, size_t count)
{
    struct larder_members got = {0};

    OK(larder_hgetall(cache, KEY_NAME, &got));
    ck_assert_uint_eq(got.count, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t n;

        memcpy(&n, got.at[i].bytes, sizeof n);
        REQUIRE(pattern_matches(got.at[i].value, got.at[i].value_len, n));
    }
    larder_members_free(&got);
}

static struct larder *given_a_hash(uint64_t step, size_t length)
{
    struct larder *cache = stage_begin(1, "noeviction");

    trial_begin();
    fillers_start(cache, 20 * KIB);
    set_fields(cache, 0, step, length);
    return cache;
}

/* Writes twice the cache's size, so every segment with dead records is reused. */
static void reuse_segments(struct larder *cache)
{
    fillers_churn(cache, 2 * MIB);
}

/* ---- Which chunks are alive ---- */

TEST(the_nodes_that_a_change_replaces_count_as_dead_at_once)
{
    struct larder *cache = given_a_hash(1, SHORT_VALUE);
    uint64_t payload = stats_of(cache).payload_bytes;

    set_fields(cache, 0, 1, SHORT_VALUE - 1);
    ck_assert_uint_le(stats_of(cache).payload_bytes, payload);
}

static void shorten_odd_fields(struct larder *cache)
{
    set_fields(cache, 1, 2, SHORT_VALUE - 1);
}

static struct larder *given_a_hash_with_a_blob(void)
{
    struct larder *cache = given_a_hash(1, SHORT_VALUE);

    set_fields(cache, 0, FIELDS, LONG_VALUE);
    return cache;
}

/*
 * The writer dies when it has changed the head, and has marked none of the old nodes dead. Only a
 * search from the root can then tell the dead chunks from the live ones.
 */
TEST(the_nodes_that_a_killed_writer_replaced_are_reclaimed_and_no_other_chunk)
{
    struct larder *cache = given_a_hash_with_a_blob();
    uint64_t capacity = items_fill(cache, 0, 900, 0);

    larder_close(cache);
    cache = given_a_hash_with_a_blob();
    victim_call(cache, shorten_odd_fields, (struct fault){"log_credit", 1, SIGKILL});
    larder_close(cache_open("test", NULL)); /* Opening recovers the lane. */
    reuse_segments(cache);
    ck_assert_uint_ge(items_fill(cache, 0, 900, 0), capacity * 97 / 100);
    read_all(cache, FIELDS);
}

/* ---- Readers ---- */

static void replace_the_blob(struct larder *cache)
{
    set_fields(cache, 0, FIELDS, LONG_VALUE - plan.count % 2);
    reuse_segments(cache);
}

TEST(a_blob_whose_segment_is_reused_halfway_is_not_served)
{
    struct larder *cache = given_a_hash(FIELDS, LONG_VALUE);
    unsigned load = 0;

    do {
        set_fields(cache, 0, FIELDS, LONG_VALUE);
        interrupt(cache, replace_the_blob, ++load, 1);
        read_all(cache, 1);
    } while (stop_interrupting());
    ck_assert_uint_gt(load, 10);
}

static void clear_and_refill(struct larder *cache)
{
    OK(larder_clear(cache));
    items_set(cache, 1, 3 * MIB / LONG_VALUE, LONG_VALUE, 0);
}

/* Reads of the whole and of a part take different paths. */
TEST_EACH(nor_is_a_long_string, 2)
{
    struct larder *cache = stage_begin(1, "clock");
    unsigned char wanted[8 * LONG_VALUE], got[sizeof wanted];
    size_t length = _i ? 100 : sizeof wanted;
    unsigned load = 0;

    pattern_fill(wanted, sizeof wanted, 0);
    do {
        OK(item_set(cache, 0, sizeof wanted, 0));
        interrupt(cache, clear_and_refill, ++load, 1);
        if (larder_read_range(cache, KEY(0), 0, got, length, NULL, NULL) != LARDER_MISS)
            ck_assert(memcmp(got, wanted, length) == 0);
    } while (stop_interrupting());
    ck_assert_uint_gt(load, 10);
}

#define SMALL_HASHES 500000 /* The number of the first one's key. */

/* Their records are all of one size, so a reused segment has another's in the same place. */
static void set_small_hashes(struct larder *cache, uint64_t first, uint64_t end)
{
    unsigned char value[200];

    for (uint64_t n = first; n < end; n++) {
        pattern_fill(value, sizeof value, n);
        OK(larder_hset(cache, KEY(SMALL_HASHES + n),
                       &(struct larder_member){S("f"), .value = value, .value_len = sizeof value},
                       1, NULL));
    }
}

static void replace_the_small_hashes(struct larder *cache)
{
    OK(larder_clear(cache));
    set_small_hashes(cache, 1000, 9000);
}

/* One field is sought where it lies, while all are read from a copy. */
TEST_EACH(nor_is_a_small_hash, 2)
{
    struct larder *cache = stage_begin(1, "clock");
    const uint64_t key = SMALL_HASHES + 200;
    struct larder_members got = {0};
    unsigned char value[200];
    unsigned load = 0;

    do {
        OK(larder_clear(cache));
        set_small_hashes(cache, 0, 400);
        interrupt(cache, replace_the_small_hashes, ++load, 1);
        if (!_i && larder_hget(cache, KEY(key), S("f"), value, sizeof value, NULL) != LARDER_MISS)
            ck_assert(pattern_matches(value, sizeof value, 200));
        if (_i && larder_hgetall(cache, KEY(key), &got) != LARDER_MISS && got.count)
            ck_assert(pattern_matches(got.at[0].value, got.at[0].value_len, 200));
    } while (stop_interrupting());
    ck_assert_uint_gt(load, 5);
    larder_members_free(&got);
}

/* The second change leaves these few leaves among dead fillers, where the next cleaning looks. */
static void change_and_reuse(struct larder *cache)
{
    set_fields(cache, 0, FIELDS / 8, SHORT_VALUE - 1);
    reuse_segments(cache);
    set_fields(cache, 0, FIELDS / 8, SHORT_VALUE);
}

#define STARVED 40 /* Interruptions. Then the rival gives up, so that the test ends. */

/* A read-only reader cannot take a reader pin, so it needs the node cache. */
TEST(a_read_only_reader_of_a_busy_hash_is_not_starved)
{
    struct larder *cache = given_a_hash(1, SHORT_VALUE);
    struct larder *reader = cache_open("test", &(struct larder_options){.read_only = true});

    change_and_reuse(cache);
    interrupt(cache, change_and_reuse, 300, STARVED);
    read_all(reader, FIELDS);
    ck_assert_uint_lt(stop_interrupting(), STARVED);
}

static void rewrite_and_reuse(struct larder *cache)
{
    set_fields(cache, 0, 1, SHORT_VALUE - plan.count % 2);
    reuse_segments(cache);
}

/* No node that the reader has cached is in the next version, so it needs a reader pin. */
TEST(a_reader_of_a_hash_that_changes_faster_than_it_reads_is_not_starved)
{
    struct larder *cache = given_a_hash(1, SHORT_VALUE);

    interrupt(cache, rewrite_and_reuse, 300, STARVED);
    read_all(cache, FIELDS);
    ck_assert_uint_lt(stop_interrupting(), STARVED);
}

#define BLOBS 12
#define LOSSES 4 /* Enough that a reader turns to its node cache. */

static unsigned last_load;

/* Leaves dead fillers between the blobs, so that filling the cache moves them. */
static void replace_the_blobs(struct larder *cache)
{
    for (uint64_t n = 0; n < FIELDS; n += FIELDS / BLOBS) {
        set_fields(cache, n, FIELDS, LONG_VALUE - plan.count % 2);
        fillers_churn(cache, 20 * KIB);
    }
}

static void replace_the_blobs_and_at_last_move_them(struct larder *cache)
{
    if (plan.count > LOSSES) {
        items_fill(cache, 0, 900, 0);
        return;
    }
    set_fields(cache, 0, FIELDS / BLOBS, LONG_VALUE - 2 - plan.count);
    reuse_segments(cache);
    if (plan.count == LOSSES) {
        replace_the_blobs(cache);
        plan.every = last_load;
    }
    plan.loads = 0;
}

/* The last interruption comes at each load in the copying of a few chunks, in turn. */
TEST_EACH(a_chunk_whose_segment_is_reused_halfway_is_not_cached, 32)
{
    struct larder *cache = given_a_hash(FIELDS / BLOBS, LONG_VALUE);
    struct larder *reader = cache_open("test", &(struct larder_options){.read_only = true});

    last_load = 260 + (unsigned)_i;
    interrupt(cache, replace_the_blobs_and_at_last_move_them, 120, LOSSES + 1);
    read_all(reader, BLOBS);
    ck_assert_uint_eq(stop_interrupting(), LOSSES + 1);
}

/* ---- Writers ---- */

static void give_up(void)
{
    _exit(0);
}

static void change_unless_asked_to_wait(struct larder *cache, unsigned number)
{
    world.yield = give_up;
    set_fields(cache, 0, FIELDS, number % SHORT_VALUE);
}

static void change_in_another_process(struct larder *cache)
{
    *world.now += MILLISECOND;
    worker_wait(worker_start(change_unless_asked_to_wait, cache, plan.count));
}

TEST(a_long_change_that_keeps_losing_gets_priority)
{
    struct larder *cache = given_a_hash(1, SHORT_VALUE);

    interrupt(cache, change_in_another_process, 500, 5 * STARVED);
    set_fields(cache, 0, 1, SHORT_VALUE - 1);
    ck_assert_uint_lt(stop_interrupting(), 5 * STARVED);
    read_all(cache, FIELDS);
}
