/* The most-read keys. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "traffic.h"

static struct larder_hot_key hot[20];

static size_t list_hot(struct larder *cache)
{
    size_t count;

    OK(larder_hot_keys(cache, hot, COUNT(hot), &count));
    return count;
}

static bool is_key(const struct larder_hot_key *found, const void *key, size_t key_len)
{
    return found->key_len == key_len && memcmp(found->key, key, key_len) == 0;
}

static void read_often(struct larder *cache, const void *key, size_t key_len, unsigned times)
{
    char value[8];

    while (times-- > 0)
        REQUIRE(larder_get(cache, key, key_len, value, sizeof value, NULL) <= LARDER_MISS);
}

/* Item 1 gets a 16th of the reads, 2 and 3 half of that, 4 to 7 a quarter, and so on. */
TEST_EACH(the_hottest_are_found_under_every_policy_in_the_least_cache, 10)
{
    struct larder *cache = cache_new(MIB, larder_policy_name((size_t)_i));
    uint64_t seed = 1;
    char value[8];

    for (int i = 0; i < 200000; i++) {
        uint64_t n = draw_skewed(&seed, 16);

        if (larder_get(cache, KEY(n), value, sizeof value, NULL) == LARDER_MISS)
            item_set(cache, n, sizeof value, 3600000);
    }
    /* So small a cache keeps few names of keys that it has just evicted. */
    for (uint64_t n = 1; n < 8; n++)
        item_set(cache, n, sizeof value, 3600000);
    ck_assert_uint_eq(list_hot(cache), COUNT(hot));
    REQUIRE(is_key(&hot[0], KEY(1)));
    ck_assert_double_eq_tol(hot[0].share, 1.0 / 16, 0.015);

    unsigned found = 0;
    for (uint64_t n = 1; n < 8; n++)
        for (size_t rank = 0; rank < 7; rank++)
            found += is_key(&hot[rank], KEY(n));
    ck_assert_uint_ge(found, 6);
}

static void read_in_a_loop(struct larder *cache, unsigned number)
{
    (void)number;
    for (unsigned i = 0; i < 400000; i++)
        read_often(cache, KEY(i % 4), 1);
}

static void *read_in_a_thread(void *cache)
{
    read_in_a_loop(cache, 0);
    return NULL;
}

TEST(keys_read_in_a_loop_by_processes_and_threads_count_alike)
{
    struct larder *cache = cache_new(4 * MIB, NULL);
    pthread_t thread;

    items_set(cache, 0, 4, 8, 0);
    workers_run(2, read_in_a_loop, cache);
    REQUIRE(pthread_create(&thread, NULL, read_in_a_thread, cache) == 0);
    read_in_a_loop(cache, 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
    ck_assert_uint_eq(list_hot(cache), 4);
    for (size_t rank = 0; rank < 4; rank++)
        ck_assert_double_eq_tol(hot[rank].share, 0.25, 0.04);
}

TEST(the_rate_is_in_reads_a_second)
{
    uint64_t began = now_ms();
    struct larder *cache = cache_new(MIB, NULL);

    read_often(cache, S("key"), 50000);
    sleep_ms(200);
    ck_assert_uint_eq(list_hot(cache), 1);
    ck_assert_double_le(hot[0].rate, 50500 / 0.2);

    uint64_t took = now_ms() - began + 1;
    if (took < 5000)
        ck_assert_double_ge(hot[0].rate, 49500 * 1000.0 / (double)took);
}

TEST(old_reads_fade)
{
    struct larder *cache = cache_new(MIB, NULL);

    read_often(cache, S("old"), 30000);
    sleep_ms(5100);
    read_often(cache, S("new"), 20000);
    REQUIRE(list_hot(cache) == 2 && is_key(&hot[0], S("new")));
}

TEST(keys_are_named_whether_empty_long_absent_or_deleted)
{
    struct larder *cache = cache_new(32 * MIB, NULL);
    unsigned char key[LARDER_KEY_MAX];

    pattern_fill(key, sizeof key, 1);
    OK(larder_set(cache, key, sizeof key, S("v"), 0));
    read_often(cache, key, sizeof key, 1000);
    REQUIRE(list_hot(cache) == 1 && is_key(&hot[0], key, sizeof key) && !hot[0].truncated);

    OK(larder_del(cache, key, sizeof key));
    REQUIRE(list_hot(cache) == 1 && hot[0].truncated && hot[0].key_len > 100);
    REQUIRE(is_key(&hot[0], key, hot[0].key_len));

    read_often(cache, NULL, 0, 3000);
    REQUIRE(list_hot(cache) >= 1 && hot[0].key_len == 0 && !hot[0].truncated);
}

TEST(hot_absent_keys_keep_their_names_among_many_other_misses)
{
    struct larder *cache = cache_new(MIB, NULL);

    for (uint64_t n = 0; n < 4; n++)
        read_often(cache, KEY(n), 4000 >> n);
    for (uint64_t n = 4; n < 2000; n++)
        read_often(cache, KEY(n), 20);
    ck_assert_uint_ge(list_hot(cache), 4);
    for (uint64_t n = 0; n < 4; n++)
        REQUIRE(is_key(&hot[n], KEY(n)));
}

TEST(batches_and_leases_are_reads_and_peeks_are_not)
{
    struct larder *cache = cache_new(4 * MIB, NULL);
    struct larder_item item;
    char value[8];
    struct larder_entry entry = {.key = "batch", .key_len = 5, .value = value, .value_size = 8};

    OK(larder_set(cache, S("batch"), S("v"), 0));
    OK(larder_set(cache, S("lease"), S("v"), 0));
    OK(larder_set(cache, S("peek"), S("v"), 0));
    for (int i = 0; i < 1000; i++) {
        OK(larder_get_many(cache, &entry, 1));
        OK(larder_lease(cache, S("lease"), value, sizeof value, NULL, &item));
        OK(larder_peek(cache, S("peek"), value, sizeof value, NULL));
    }
    ck_assert_uint_eq(list_hot(cache), 2);
    REQUIRE(!is_key(&hot[0], S("peek")) && !is_key(&hot[1], S("peek")));
}

static void *snapshot(void)
{
    void *bytes = shared_memory(MIB);
    int fd = open(cache_path("test"), O_RDONLY);

    REQUIRE(read(fd, bytes, MIB) == (ssize_t)MIB && close(fd) == 0);
    return bytes;
}

TEST(a_read_only_handle_sees_the_samples_and_adds_none)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_advice advice;

    OK(item_set(cache, 1, 8, 0));
    read_often(cache, KEY(1), 1000);

    void *before = snapshot();
    struct larder *looker = cache_open("test", &(struct larder_options){.read_only = true});
    read_often(looker, S("other"), 5000);
    REQUIRE(list_hot(looker) == 1 && is_key(&hot[0], KEY(1)));
    OK(larder_advise(looker, &advice));
    EXPECT(LARDER_READ_ONLY, larder_set_sampling(looker, false));
    REQUIRE(memcmp(before, snapshot(), MIB) == 0);
}

TEST(sampling_can_be_turned_off_and_starts_afresh)
{
    struct larder *cache = cache_new(MIB, NULL);
    struct larder_advice advice;
    size_t count;

    read_often(cache, S("before"), 1000);
    OK(larder_set_sampling(cache, true));
    ck_assert_uint_eq(list_hot(cache), 1);

    OK(larder_set_sampling(cache, false));
    read_often(cache, S("while off"), 1000);
    EXPECT(LARDER_INVALID, larder_hot_keys(cache, hot, 1, &count));
    EXPECT(LARDER_INVALID, larder_advise(cache, &advice));
    SAYS("sampling on");

    OK(larder_set_sampling(cache, true));
    EXPECT(LARDER_MISS, larder_advise(cache, &advice));
    read_often(cache, S("after"), 100);
    REQUIRE(list_hot(cache) == 1 && is_key(&hot[0], S("after")));
    OK(larder_advise(cache, &advice));
    ck_assert_uint_eq(advice.reads, 100);
}
