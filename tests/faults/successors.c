/* Operations on a second cache, which nobody keeps open, so that an opener may rebuild it. */
#include <sys/resource.h>
#include <unistd.h>

#include "rig/stage.h"

#define ITEMS 300
#define WRITTEN ITEMS /* A key that only write_spare() stores. */

static struct larder *open_spare(uint64_t events_size)
{
    const struct larder_options options = {
        .size = MIB, .policy = "noeviction", .events_size = events_size};
    struct larder *cache;

    OK(larder_open("spare", &options, &cache));
    return cache;
}

OPERATION(stock_spare, CHORE | CHANGES_FILES)
{
    struct larder *cache = open_spare(0);

    for (uint64_t n = 0; n < ITEMS; n++)
        OK(item_set(cache, n, n % 100 ? 500 : 20000, 0));
    larder_close(cache);
    return LARDER_OK;
}

/* Only a rebuild can give it an event ring. */
OPERATION(rebuild_spare, CHORE | CHANGES_FILES)
{
    larder_close(open_spare(16 * KIB));
    return LARDER_OK;
}

static void write_and_close(struct larder *cache)
{
    OK(item_set(cache, WRITTEN, 10, 0));
    OK(larder_del(cache, KEY(0)));
    larder_close(cache);
}

/* It waits for a stopped rebuilder, and then uses the old file. */
OPERATION(write_spare, CHORE | CHANGES_FILES)
{
    write_and_close(open_spare(0));
    return LARDER_OK;
}

/*
 * As write_spare, by a process that cannot remove the rebuilder's draft file, as in a sticky
 * folder. Here the cause is a lack of file descriptors.
 */
OPERATION(write_spare_blindly, CHORE | CHANGES_FILES)
{
    struct rlimit limit, tight;
    struct larder *cache;
    int lowest_free = dup(STDERR_FILENO);

    REQUIRE(close(lowest_free) == 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0);
    tight = (struct rlimit){(rlim_t)lowest_free + 1, limit.rlim_max};
    REQUIRE(setrlimit(RLIMIT_NOFILE, &tight) == 0);

    enum larder_status status = larder_open("spare", NULL, &cache);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    if (status == LARDER_BUSY)
        return operation_named("write_spare")->run(act);
    OK(status);
    write_and_close(cache);
    return LARDER_OK;
}

/* Runs after write_spare or write_spare_blindly. */
OPERATION(verify_spare, CHORE | CHANGES_FILES)
{
    struct larder *cache = open_spare(0);

    REQUIRE(!item_get(cache, 0) && items_get(cache, 1, WRITTEN + 1) == ITEMS);
    assert_sound(cache);
    REQUIRE(files_in_folder() == 2);
    larder_close(cache);
    return larder_remove("spare");
}
