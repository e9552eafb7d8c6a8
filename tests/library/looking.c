/* Scans and read-only handles. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/workers.h"

static void snapshot(char *bytes)
{
    int fd = open(cache_path("test"), O_RDONLY);

    ck_assert_int_eq(read(fd, bytes, MIB), MIB);
    close(fd);
}

/* Through a read-only handle, and with the calls for looking through any handle. */
TEST_EACH(looking_changes_no_byte_of_the_file, 2)
{
    static char before[MIB], after[MIB], value[10000];
    struct larder *writer = cache_new(MIB, NULL);
    struct larder *cache =
        _i ? cache_open("test", &(struct larder_options){.read_only = true}) : writer;
    char key[LARDER_KEY_MAX];
    uint64_t cursor = 0, count = 0;
    size_t length;

    for (uint64_t n = 0; n < 300; n++)
        OK(item_set(writer, n, n % 10 ? 100 : sizeof value, n % 3 ? 0 : 1));
    sleep_ms(3);
    snapshot(before);

    for (; larder_scan(cache, &cursor, key, &length, NULL) == LARDER_OK; count++)
        OK(larder_peek(cache, key, length, value, sizeof value, NULL));
    ck_assert_uint_eq(count, 200);
    ck_assert_uint_eq((_i ? items_get : items_count)(cache, 0, 400), 200);
    larder_prefetch(cache, KEY(1));
    OK(larder_attached(cache, NULL, 0, &length));
    assert_sound(cache);

    snapshot(after);
    ck_assert(memcmp(before, after, MIB) == 0);
}

TEST(a_read_only_handle_refuses_every_write)
{
    struct larder_options options = {.read_only = true, .size = 2 * MIB, .policy = "clock"};
    struct larder_item item;
    struct larder *cache;

    EXPECT(LARDER_NO_CACHE, larder_open("test", &options, &cache));
    OK(larder_set(cache_new(MIB, NULL), S("k"), S("1"), 0));
    cache = cache_open("test", &options);
    EXPECT(LARDER_READ_ONLY, larder_set(cache, S("k"), S("2"), 0));
    SAYS("read-only");
    EXPECT(LARDER_READ_ONLY, larder_incr(cache, S("k"), 1, 0, NULL));
    EXPECT(LARDER_READ_ONLY, larder_append(cache, S("k"), S("2"), NULL));
    EXPECT(LARDER_READ_ONLY, larder_touch(cache, S("k"), 1));
    EXPECT(LARDER_READ_ONLY, larder_del(cache, S("k")));
    EXPECT(LARDER_READ_ONLY, larder_del_prefix(cache, S("none"), NULL));
    EXPECT(LARDER_READ_ONLY, larder_read_token(cache, S("k"), (char[4]){0}, 4, &item));
    EXPECT(LARDER_READ_ONLY, larder_lease(cache, S("none"), NULL, 0, NULL, &item));
    EXPECT(LARDER_READ_ONLY, larder_clear(cache));
    EXPECT(LARDER_READ_ONLY, larder_resize(cache, 2 * MIB));
    EXPECT(LARDER_READ_ONLY, larder_set_policy(cache, "clock"));
    ck_assert_str_eq(text_of(cache, "k"), "1");
    ck_assert(info_of(cache).size == MIB && strcmp(info_of(cache).policy, "adaptive") == 0);
}

#define LASTING 2000

static void churn(struct larder *cache, unsigned number)
{
    for (uint64_t seed = number;;) {
        OK(item_set(cache, draw(&seed) % LASTING, draw(&seed) % 200, 0));
        OK(item_set(cache, LASTING + draw(&seed) % 50, draw(&seed) % 5000, 0));
        larder_del(cache, KEY(LASTING + draw(&seed) % 50));
    }
}

TEST(a_scan_meets_each_lasting_key_once_while_others_write)
{
    struct larder *cache = cache_new(MIB, "noeviction");
    char key[LARDER_KEY_MAX + 1] = "";
    size_t length;

    items_set(cache, 0, LASTING, 100, 0);

    pid_t workers[] = {worker_start(churn, cache, 0), worker_start(churn, cache, 1)};
    while (stats_of(cache).cleanings < 5000) {
        unsigned seen[LASTING + 50] = {0};

        for (uint64_t cursor = 0; larder_scan(cache, &cursor, key, &length, NULL) == LARDER_OK;)
            seen[strtoul(strchr(key, ':') + 1, NULL, 10)]++;
        for (unsigned n = 0; n < LASTING; n++)
            REQUIRE(seen[n] == 1);
        OK(larder_check(cache, NULL, NULL));
    }
    worker_kill(workers[0]);
    worker_kill(workers[1]);
}

TEST(any_cursor_is_safe)
{
    struct larder *cache = cache_new(MIB, NULL);
    char key[LARDER_KEY_MAX];

    items_set(cache, 0, 100, 10, 0);
    for (uint64_t seed = 0, round = 0; round < 1000; round++) {
        uint64_t cursor = round < 64 ? UINT64_MAX >> round : draw(&seed) << 32 ^ draw(&seed);
        unsigned keys = 0;

        while (larder_scan(cache, &cursor, key, &(size_t){0}, NULL) == LARDER_OK)
            REQUIRE(++keys <= 100 && cursor);
    }
}
