/* This release's tool on a cache of 0.1.0, and the other way round. */
#include "upgrade/files.h"

TEST_EACH(the_new_tool_lists_dumps_and_removes_an_old_cache, 2)
{
    bool in_use = _i;
    struct client old = old_cache(4 * MIB, "volatile-lru");

    fill_with_everything(old);

    struct inventory inventory = inventory_of(old);
    if (!in_use)
        old.calls->close(old.cache);

    struct image image = image_take();
    PRINTS(run_tool(NEW_TOOL, 0, "ls"), "volatile-lru");
    PRINTS(run_tool(NEW_TOOL, 0, "ls -no state,pending test"), "outdated  upgrade");
    PRINTS(run_tool(NEW_TOOL, 0, "ls test"), "volatile-lru");
    run_tool(NEW_TOOL, 0, "dump test dump");
    assert_untouched(image);

    run_tool(NEW_TOOL, 0, "rm test");
    ck_assert_uint_eq(files_in_folder(), 0);
    if (in_use)
        EXPECT(LARDER_MISS, CALL(old, get, S("counter"), NULL, 0, &(size_t){0}));

    run_tool(NEW_TOOL, 0, "restore copy dump --create");

    struct larder *copy = cache_open("copy", NULL);
    assert_holds(copy, inventory);
    ck_assert_uint_eq(info_of(copy).size, 4 * MIB);
    ck_assert_str_eq(info_of(copy).policy, "volatile-lru");
}

TEST(a_dump_that_0_1_0_made_restores)
{
    struct client old = old_cache(4 * MIB, "noeviction");
    uint64_t ttl_ms;

    fill_with_everything(old);
    run_tool(OLD_TOOL, 0, "dump test dump");
    run_tool(NEW_TOOL, 0, "restore copy dump --create");

    struct larder *copy = cache_open("copy", NULL);
    assert_holds(copy, inventory_of(old));
    ck_assert_str_eq(info_of(copy).policy, "noeviction");
    OK(larder_ttl(copy, KEY(0), &ttl_ms));
    REQUIRE(ttl_ms > HOUR_MS - 180000 && ttl_ms < HOUR_MS + 1000);
}

TEST(the_old_tool_leaves_a_new_cache_alone)
{
    old_release();
    larder_close(cache_new(MIB, NULL));

    struct image image = image_take();
    PRINTS(run_tool(OLD_TOOL, 2, "set test key value"), "layout version 2");
    assert_untouched(image);
}

TEST(a_program_compiled_against_0_1_0_runs_on_the_new_library)
{
    const enum tool tool = OLD_TOOL_ON_NEW_LIBRARY;
    struct client old = old_cache(4 * MIB, "clock");

    fill_with_everything(old);

    struct inventory inventory = inventory_of(old);
    old.calls->close(old.cache);
    PRINTS(run_tool(tool, 0, "incr test counter 0"), "-42");
    PRINTS(run_tool(tool, 0, "ls test"), "clock");
    PRINTS(run_tool(tool, 0, "stat test"), "evictions");
    run_tool(tool, 0, "config test maxmemory 8M");
    run_tool(tool, 0, "check test");
    run_tool(tool, 0, "dump test dump");
    run_tool(tool, 0, "create copy --size 4M --events 64K");
    run_tool(tool, 0, "restore copy dump");
    run_tool(tool, 1, "get copy absent");

    struct larder *cache = cache_open("test", &(struct larder_options){.read_only = true});
    REQUIRE(info_of(cache).layout == 2 && info_of(cache).size == 8 * MIB);
    assert_holds(cache_open("copy", NULL), inventory);
}
