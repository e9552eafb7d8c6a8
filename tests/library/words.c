/* Names, sizes and options as people type them. */
#include "support/cache.h"

static const struct {
    const char *text;
    uint64_t bytes; /* 0 if it is refused. */
} sizes[] = {
    {"64M", 64 * MIB},
    {"64mb", 64 * MIB},
    {"64MiB", 64 * MIB},
    {"64Mi", 64 * MIB},
    {" 64 MB\r\n", 64 * MIB},
    {"1.5g", 1536 * MIB},
    {".5G", 512 * MIB},
    {"67108864", 64 * MIB},
    {"2048k", 2 * MIB},
    {"100 b", 100},
    {"1T", MIB *MIB},
    {"", 0},
    {"M", 0},
    {"-1M", 0},
    {"1.5", 0},
    {"1,5G", 0},
    {"1.2.3M", 0},
    {"64X", 0},
    {"64i", 0},
    {"64Mbit", 0},
    {"1e9", 0},
    {"64 M 1", 0},
    {"99999999999T", 0},
    {"1234567890123456789012345678901234567890", 0},
};

TEST_EACH(sizes_are_read_as_typed, COUNT(sizes))
{
    uint64_t bytes = 0;

    EXPECT(sizes[_i].bytes ? LARDER_OK : LARDER_INVALID, larder_parse_size(sizes[_i].text, &bytes));
    ck_assert_uint_eq(bytes, sizes[_i].bytes);
}

static const struct {
    const char *name;
    struct larder_options options;
    const char *says;
} refusals[] = {
    {"", {0}, "not a valid cache name"},
    {"a b", {0}, "letters, digits"},
    {"a\033[2J\n", {0}, "\"a?[2J?\""},
    {"redis://:secret@localhost/1", {0}, "a URL is not"},
    {"pid:x", {0}, "pid:1234"},
    {"test", {.size = 64}, "did you mean 64M?"},
    {"test", {.size = MIB - 1}, "the least is 1 MiB"},
    {"test", {.size = UINT64_MAX}, "over the greatest, 512 GiB"},
    {"test", {.policy = "lru"}, "choose one of adaptive, clock, allkeys-lru"},
    {"test", {.policy = "clocks"}, "no policy"},
    {"test", {.policy = "cloc"}, "no policy"},
    {"test", {.size = MIB, .events_size = MIB / 2}, "over a quarter"},
    {"test", {.mode = 660}, "in octal"},
    {"test", {.owner = "no-such-user"}, "no user \"no-such-user\""},
    {"test", {.owner = ":no-such-group"}, "no group"},
    {NULL, {.read_only = true}, "pid:1234"},
};

TEST_EACH(bad_options_name_cause_and_remedy_and_create_nothing, COUNT(refusals))
{
    struct larder *cache = (struct larder *)&cache;

    EXPECT(LARDER_INVALID, larder_open(refusals[_i].name, &refusals[_i].options, &cache));
    SAYS(refusals[_i].says);
    ck_assert_ptr_null(cache);
    EXPECT(LARDER_NO_CACHE, larder_open("test", NULL, &cache));
}

TEST(a_policy_is_read_as_typed)
{
    ck_assert_str_eq(info_of(cache_new(MIB, " AllKeys_LRU\r\n")).policy, "allkeys-lru");
}

TEST(every_status_has_its_own_name)
{
    for (enum larder_status one = LARDER_OK; one <= LARDER_SYSTEM; one++)
        for (enum larder_status other = one + 1; other <= LARDER_SYSTEM + 1; other++)
            REQUIRE(strcmp(larder_status_name(one), larder_status_name(other)) != 0);
    ck_assert_str_eq(larder_version(), LARDER_VERSION);
}
