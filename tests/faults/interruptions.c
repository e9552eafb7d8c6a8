/* A rebuild or a replacement that a timeout or a user interrupts. */
#include <sys/wait.h>

#include "faults/victim.h"
#include "rig/stage.h"
#include "support/machine.h"

#define ITEMS 300

static void stock(uint64_t size)
{
    struct larder *cache;

    world_begin(1);
    trial_begin();
    OK(larder_open("test", &(struct larder_options){.size = size, .policy = "noeviction"}, &cache));
    items_set(cache, 0, ITEMS, 500, 0);
    larder_close(cache);
}

static struct larder *open_with_a_ring(void)
{
    const struct larder_options options = {.events_size = 16 * KIB,
                                           .creation = LARDER_CREATE_ON_WRITE};
    struct larder *cache;

    OK(larder_open("test", &options, &cache));
    return cache;
}

static void serve_a_request(struct larder *unused)
{
    (void)unused;
    open_with_a_ring();
}

TEST(after_two_workers_have_died_in_a_rebuild_the_next_one_serves)
{
    stock(MIB);
    for (int worker = 0; worker < 2; worker++)
        victim_call(NULL, serve_a_request, (struct fault){"draft_rename", 1, SIGKILL});

    struct larder *cache = open_with_a_ring();
    ck_assert(!info_of(cache).events_size && strstr(info_of(cache).pending_reason, "not finished"));
    ck_assert_uint_eq(items_get(cache, 0, ITEMS), ITEMS);
    larder_close(cache);

    *world.now += UINT64_C(11) * 60 * 1000000;
    cache = open_with_a_ring();
    ck_assert(info_of(cache).events_size && items_get(cache, 0, ITEMS) == ITEMS);
    larder_close(cache);
}

static void replace(struct larder *cache)
{
    signal(SIGTERM, SIG_DFL);
    larder_open("test", &(struct larder_options){.creation = LARDER_CREATE_REPLACE}, &cache);
}

TEST(a_replacement_with_no_space_for_two_files_ends_before_it_is_terminated)
{
    NEEDS(small_shm(6 * MIB));
    stock(4 * MIB);
    waitpid(victim_call(NULL, replace, (struct fault){"draft_link", 1, SIGTERM}), NULL, 0);

    struct larder *cache =
        cache_open("test", &(struct larder_options){.creation = LARDER_CREATE_NEVER});
    ck_assert_str_eq(info_of(cache).policy, "noeviction");
    ck_assert_uint_eq(stats_of(cache).items, 0);
}
