/* The reader of layout 1, on files that 0.1.0 made. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/workers.h"
#include "upgrade/copying.h"

#define STATS_OF_0_1_0 (LARDER_STAT_invalidations + 1)
#define LASTING 300
#define DAMAGE_SEEDS 4
#define DAMAGE_ROUNDS 60

static const struct copy keep_all = {0};

static void assert_described_as_by_0_1_0(struct client from)
{
    struct layout1_settings settings;
    struct larder_stats ours, theirs;
    struct larder_info info;
    struct layout1 *old;

    OK(reader_open(&old));
    layout1_describe(old, &settings);
    layout1_stats(old, &ours);
    layout1_close(old);
    OK(CALL(from, info, &info));
    OK(CALL(from, stats, &theirs));
    ck_assert_mem_eq(&ours, &theirs, STATS_OF_0_1_0 * sizeof(uint64_t));
    REQUIRE(settings.size == info.size && settings.size_min == info.size_min &&
            settings.size_max == info.size_max);
    REQUIRE(settings.events_size == info.events_size &&
            settings.compress_above == info.compress_above && settings.sampling == info.sampling);
    REQUIRE(settings.created == info.created && settings.id == info.id);
    ck_assert_str_eq(larder_policy_name(settings.policy), info.policy);
}

TEST_EACH(a_cache_of_any_size_is_read_and_described, 5)
{
    static const uint64_t sizes[] = {4 * MIB, 5000001, 8 * MIB - 1, 33 * MIB + 4096, 130 * MIB};
    struct client from = source_open(
        FROM_LAYOUT1, &(struct larder_options){.size = sizes[_i],
                                               .policy = larder_policy_name(2 * (size_t)_i),
                                               .events_size = (uint64_t)_i * 10001,
                                               .compress_above = (uint64_t)_i * 100});
    struct larder *to = destination(4 * MIB, NULL, 0);

    fill_with_everything(from);
    OK(CALL(from, set_sampling, _i % 2));
    EXPECT(LARDER_MISS, CALL(from, get, S("absent"), NULL, 0, &(size_t){0}));
    OK(copy_into(to, from, keep_all));
    assert_holds(to, inventory_of(from));
    assert_described_as_by_0_1_0(from);
}

TEST(a_cache_that_has_grown_and_shrunk_is_read_from_all_its_tables)
{
    struct client from = old_cache(MIB, "noeviction");

    for (uint64_t size = 2 * MIB; size <= 16 * MIB; size *= 8) {
        struct larder *to = destination(20 * MIB, "noeviction", 0);

        OK(CALL(from, resize, size));
        if (size > 2 * MIB)
            fill_with_everything(from);
        fill_to_the_brim(from, FILLER_TINY);
        OK(copy_into(to, from, keep_all));
        assert_holds(to, inventory_of(from));
        assert_described_as_by_0_1_0(from);
    }

    struct larder *to = destination(2 * MIB, NULL, 0);
    OK(CALL(from, set_policy, "clock"));
    OK(CALL(from, resize, MIB + MIB / 4));
    OK(copy_into(to, from, keep_all));
    assert_holds(to, inventory_of(from));
    assert_described_as_by_0_1_0(from);
}

TEST(declarations_the_link_and_the_highest_token_are_described)
{
    struct client from = source_open(
        FROM_LAYOUT1,
        &(struct larder_options){
            .size = 2 * MIB, .policy = "clock", .compress_above = UINT64_MAX, .mode = 0640});
    const struct larder_upstream upstream = {
        .name = "redis://db", .database = 3, .prefix_count = 1, .prefixes = {"a:"}, .bound_ms = 50};
    const uint64_t declared[] = {2 * MIB, 2, UINT64_MAX, 0640};
    struct layout1_settings settings;
    struct larder_item item;
    struct layout1 *old;

    OK(CALL(from, set, S("key"), "", 0, 0));
    OK(CALL(from, read_token, S("key"), NULL, 0, &item));
    OK(CALL(from, follow, &upstream));
    OK(reader_open(&old));
    layout1_describe(old, &settings);
    layout1_close(old);
    ck_assert_mem_eq(settings.declared, declared, sizeof declared);
    ck_assert_mem_eq(&settings.upstream, &upstream, sizeof upstream);
    REQUIRE(settings.followed && !settings.link_up && !settings.retired);
    ck_assert_uint_eq(settings.minted, item.token);
}

TEST(the_version_changes_with_each_write_and_with_no_read)
{
    struct client from = old_cache(MIB, NULL);
    struct layout1 *old;

    OK(reader_open(&old));
    for (int step = 0; step < 6; step++) {
        uint64_t before = layout1_version(old);

        OK(step == 0   ? CALL(from, set, S("key"), "", 0, 0)
           : step == 1 ? CALL(from, get, S("key"), NULL, 0, &(size_t){0})
           : step == 2 ? CALL(from, del, S("key"))
           : step == 3 ? CALL(from, clear)
           : step == 4 ? CALL(from, set_policy, "clock")
                       : CALL(from, resize, 2 * MIB));
        ck_assert_int_eq(layout1_version(old) == before, step == 1);
    }
    layout1_close(old);
}

TEST(retiring_frees_the_memory_and_sends_users_on_but_only_once_the_name_is_gone)
{
    struct client from = old_cache(8 * MIB, NULL);
    struct copy copy = {.to = destination(MIB, NULL, 0)->arena};
    int fd = open(cache_path("test"), O_RDWR);
    struct layout1 *old;
    struct stat file;

    OK(CALL(from, set, S("key"), "", 0, 0));
    OK(reader_open(&old));
    layout1_retire(fd);
    OK(CALL(from, get, S("key"), NULL, 0, &(size_t){0}));

    REQUIRE(unlink(cache_path("test")) == 0);
    layout1_retire(fd);
    REQUIRE(fstat(fd, &file) == 0 && (size_t)file.st_blocks * 512 <= 2 * MIB);
    EXPECT(LARDER_CHANGED, copy_from_layout1(old, &copy));
    EXPECT(LARDER_MISS, CALL(from, get, S("key"), NULL, 0, &(size_t){0}));
    layout1_close(old);
}

TEST(a_file_that_grows_past_the_mapping_must_be_opened_again)
{
    struct client from = old_cache(MIB, NULL);
    struct layout1 *old;

    OK(reader_open(&old));
    OK(CALL(from, resize, 8 * MIB));
    fill_with_everything(from);
    EXPECT(LARDER_CHANGED,
           copy_from_layout1(old, &(struct copy){.to = destination(4 * MIB, NULL, 0)->arena}));
    layout1_close(old);
}

/* ---- Writers ---- */

static size_t lasting_length(uint64_t n)
{
    return n % 10 ? 1000 : 20000;
}

/* Each key always has the same value, so any mixture of two records shows. */
static void rewrite(struct client client, uint64_t n)
{
    static char value[20000];

    pattern_fill(value, lasting_length(n), n);
    OK(CALL(client, set, KEY(n), value, lasting_length(n), 0));
}

static void rewrite_for_ever(struct larder *cache, unsigned number)
{
    struct client client = {old_release(), cache};

    for (uint64_t seed = number;;) {
        rewrite(client, draw(&seed) % LASTING);
        OK(CALL(client, hset, S("hash"),
                &(struct larder_member){.bytes = "f", .length = 1, .value = &seed, .value_len = 8},
                1, NULL));
    }
}

static bool rewrite_many(void *client)
{
    for (uint64_t n = LASTING; n-- > 0;)
        rewrite(*(struct client *)client, n);
    return true;
}

static void assert_all_lasting_keys_are_copied(struct client from, struct copy how)
{
    struct larder *to = destination(4 * MIB, "noeviction", 0);
    uint64_t fields;

    OK(copy_into(to, from, how));
    ck_assert_uint_eq(items_get(to, 0, LASTING), LASTING);
    OK(larder_hlen(to, S("hash"), &fields));
    REQUIRE(fields == 1001 && stats_of(to).items == LASTING + 1);
    assert_sound(to);
    larder_close(to);
}

static struct client cache_of_lasting_keys(void)
{
    struct client from = old_cache(2 * MIB, "noeviction");

    rewrite_many(&from);
    OK(add_members(from, LARDER_HASH, "hash", 0, 1000, 16));
    OK(CALL(from, hset, S("hash"), &(struct larder_member){.bytes = "f", .length = 1}, 1, NULL));
    return from;
}

TEST(keys_that_move_in_the_middle_of_a_walk_are_not_missed)
{
    struct client from = cache_of_lasting_keys();

    assert_all_lasting_keys_are_copied(from, (struct copy){.progress = rewrite_many, .arg = &from});
}

TEST(a_cache_is_read_intact_beside_a_writer_and_after_its_death)
{
    struct client from = cache_of_lasting_keys();

    for (unsigned round = 0; round < 15; round++) {
        pid_t writer = worker_start(rewrite_for_ever, from.cache, round + 1);

        sleep_ms(2);
        assert_all_lasting_keys_are_copied(from, keep_all);
        worker_kill(writer);
        assert_all_lasting_keys_are_copied(from, keep_all);
        rewrite_many(&from);
    }
}

/* ---- Damage ---- */

/* Spoils a word that is in use. A change of a bit or a byte gets past more checks than noise. */
static void spoil(uint64_t *words, size_t count, uint64_t *seed)
{
    size_t range = draw(seed) % 4 ? count : count / 64, at = draw(seed) % range;

    while (!words[at])
        at = (at + 1) % count;
    switch (draw(seed) % 4) {
    case 0:
        words[at] ^= UINT64_C(1) << draw(seed) % 64;
        break;
    case 1:
        words[at] ^= draw(seed) % 256 << draw(seed) % 8 * 8;
        break;
    case 2:
        words[at] = words[draw(seed) % count];
        break;
    default:
        words[at] = draw(seed) % 2 ? draw(seed) : UINT64_MAX;
    }
}

TEST_EACH(whatever_is_copied_from_a_damaged_file_is_sound, DAMAGE_SEEDS)
{
    struct client from =
        source_open(FROM_LAYOUT1, &(struct larder_options){.size = _i % 2 ? MIB : 2 * MIB + MIB / 2,
                                                           .compress_above = _i < 2 ? 64 : 0});
    const char *rounds = getenv("DAMAGE_ROUNDS");
    uint64_t seed = (uint64_t)_i + 1, copied = 0, skipped = 0;
    struct stat file;

    if (_i % 2)
        OK(CALL(from, resize, 2 * MIB + MIB / 2));
    fill_with_everything(from);

    uint64_t items = inventory_of(from).items;
    int fd = open(cache_path("test"), O_RDWR);
    from.calls->close(from.cache);
    REQUIRE(fstat(fd, &file) == 0);

    size_t size = (size_t)file.st_size;
    uint64_t *words = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    void *sound = malloc(size);
    REQUIRE(words != MAP_FAILED && sound);
    memcpy(sound, words, size);
    for (long round = rounds ? strtol(rounds, NULL, 10) : DAMAGE_ROUNDS; round > 0; round--) {
        struct larder *to = destination(4 * MIB, NULL, 0);

        for (uint64_t left = UINT64_C(1) << draw(&seed) % 12; left > 0; left--)
            spoil(words, size / 8, &seed);

        enum larder_status status = copy_into(to, from, (struct copy){.may_evict = round % 2});
        REQUIRE(status == LARDER_OK || status == LARDER_CORRUPT || status == LARDER_INCOMPATIBLE ||
                status == LARDER_CHANGED);
        assert_sound(to);
        copied += stats_of(to).items;
        skipped += items - MIN(items, stats_of(to).items);
        larder_close(to);
        memcpy(words, sound, size);
    }
    free(sound);
    REQUIRE(copied > skipped && skipped > 0);
}

TEST(a_file_that_is_cut_short_is_refused_or_read_as_far_as_it_goes)
{
    struct client from = old_cache(MIB, NULL);
    struct layout1 *old;

    OK(CALL(from, resize, 4 * MIB));
    fill_with_everything(from);
    from.calls->close(from.cache);
    for (off_t size = 4 * MIB; size >= (off_t)MIB; size -= size > 1200000 ? 500000 : 8000) {
        struct larder *to = destination(4 * MIB, NULL, 0);

        REQUIRE(truncate(cache_path("test"), size) == 0);
        OK(copy_into(to, from, keep_all));
        assert_sound(to);
        larder_close(to);
    }
    REQUIRE(truncate(cache_path("test"), MIB - 1) == 0);
    EXPECT(LARDER_CORRUPT, reader_open(&old));
    SAYS("larder rm");
}
