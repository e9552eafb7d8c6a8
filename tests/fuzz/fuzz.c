/*
 * Whatever a file holds when it is opened, no call and no command may crash or hang, and the cache
 * can be replaced. An input chooses an image, its damage, and what is then done with it.
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"
#include "fuzz/image.h"

#undef fail /* Check and the library each have one. */

#include "api/handle.h"

#define STEPS_MAX 24

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static char folder[] = "/dev/shm/larder-fuzz.XXXXXX";
static char disk_folder[] = "/var/tmp/larder-fuzz.XXXXXX", disk[sizeof disk_folder + 8];
static struct image images[5];
static uint64_t made_at;

static void remove_folder(void)
{
    unlink(cache_path("test"));
    rmdir(folder);
    unlink(disk);
    rmdir(disk_folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    if (!mkdtemp(folder) || setenv("LARDER_DIR", folder, 1) || atexit(remove_folder))
        err(2, "%s", folder);
    if (!mkdtemp(disk_folder))
        err(2, "%s", disk_folder);
    snprintf(disk, sizeof disk, "%s/tier", disk_folder);
    image_disk = disk;
    image_make(&images[0], "adaptive", AT_REST);
    image_make(&images[1], "noeviction", AT_REST);
    image_make(&images[2], "volatile-ttl", GROWN);
    image_make(&images[3], "allkeys-lru", IN_UPKEEP);
    image_make(&images[4], "adaptive", SPILLED);
    made_at = *world.now;
    return 0;
}

/* Runs one of the tool's commands, which must end with one of its three statuses. */
static void run_tool(uint64_t choice)
{
    static const char *const commands[][5] = {
        {"ls"},
        {"check", "test"},
        {"stat", "test"},
        {"stat", "test", "--json"},
        {"config", "test"},
        {"config", "test", "maxmemory", "2M"},
        {"scan", "test"},
        {"bigkeys", "test"},
        {"report", "test"},
        {"hotkeys", "test"},
        {"advise", "test"},
        {"dump", "test", "-"},
        {"get", "test", "key a"},
        {"set", "test", "key a", "value"},
        {"clear", "test"},
    };
    const char *tool = getenv("LARDER_TOOL"), *const *command = commands[choice % COUNT(commands)];
    const char *argv[] = {tool, command[0], command[1], command[2], command[3], NULL};
    posix_spawn_file_actions_t quiet;
    pid_t child;
    int status;

    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
    if (!tool || posix_spawn(&child, tool, &quiet, NULL, (char *const *)argv, environ))
        errx(2, "cannot run the tool; set LARDER_TOOL to its path");
    posix_spawn_file_actions_destroy(&quiet);
    while (waitpid(child, &status, 0) < 0)
        continue;
    if (!WIFEXITED(status) || WEXITSTATUS(status) > 2) {
        warnx("`larder %s` ended with wait status %#x", command[0], status);
        abort();
    }
}

static void look_at_all(struct larder *cache)
{
    static char key[LARDER_KEY_MAX], value[VALUE_MAX];
    uint64_t cursor = 0;
    size_t length;

    while (larder_scan(cache, &cursor, key, &length, NULL) == LARDER_OK)
        larder_peek(cache, key, length, value, sizeof value, NULL);
}

static void write_much(struct larder *cache, uint64_t number)
{
    size_t length = number % 4 ? 1000 + number % 4 / 3 * 200 : 60 * KIB;

    for (size_t written = 0; written < 300 * KIB; written += length)
        if (item_set(cache, world_below(2000), length, number % 3 * LONG_MS) != LARDER_OK)
            return;
}

/* Enough small items that the index must grow. */
static void write_many(struct larder *cache, uint64_t number)
{
    for (uint64_t item = number << 12; item < (number << 12) + 1500; item++)
        if (larder_set(cache, &item, sizeof item - 1, "", 0, LONG_MS) != LARDER_OK)
            return;
}

static void listen(struct larder *cache)
{
    const struct larder_subscribe_options options = {.cursor = LARDER_CURSOR_FIRST};
    struct larder_subscription *subscription;

    if (larder_subscribe(cache, &options, &subscription) != LARDER_OK)
        return;
    while (larder_next_event(subscription, 0, &(struct larder_event){0}) == LARDER_OK)
        continue;
    larder_unsubscribe(subscription);
}

static void take_step(struct larder *cache, struct input *input, uint64_t *token)
{
    uint64_t choice = input_take(input, 1) % 64, number = input_take(input, 1);

    switch (choice) {
    case 0:
        larder_check(cache, NULL, NULL);
        break;
    case 1:
        look_at_all(cache);
        break;
    case 2:
        larder_stats(cache, &(struct larder_stats){0});
        larder_info(cache, &(struct larder_info){0});
        larder_link(cache, &(struct larder_link){0});
        larder_disk_info(cache, &(struct larder_disk){0});
        break;
    case 3:
        larder_resize(cache, MIB + number % 4 * MIB / 2);
        break;
    case 4:
        larder_set_policy(cache, larder_policy_name(number % 10));
        break;
    case 5:
        number % 2 ? larder_clear(cache) : larder_del_prefix(cache, S("key"), NULL);
        break;
    case 6:
        larder_advise(cache, &(struct larder_advice){0});
        larder_hot_keys(cache, &(struct larder_hot_key){0}, 1, &(size_t){0});
        break;
    case 7:
        listen(cache);
        break;
    case 8 ... 11:
        write_much(cache, number);
        break;
    case 12 ... 13:
        write_many(cache, number);
        break;
    case 14 ... 16:
        world.seed = input_take(input, 1);
        operation_draw(LOCKING, 0)
            ->run(&(struct act){cache, image_key(number), number, .token = token});
        larder_lock_holder(cache, S(image_key(number)), &(struct larder_holder){0});
        break;
    case 17:
        larder_rate_limit(cache, S(IMAGE_RATE), number, LONG_MS, 1, &(struct larder_verdict){0});
        break;
    case 18:
        if (number % 4)
            larder_maintain(cache, 0, number % 2 ? NULL : &(struct larder_wait){0});
        else
            larder_set_disk(cache, NULL, number % 8 ? UINT64_MAX : (1 + number / 8 % 2) * MIB);
        break;
    default:
        world.seed = choice << 8 | input_take(input, 1);
        operation_draw(
            1U << number % IMAGE_KEYS % __builtin_popcount(FAMILIES) | FOLLOWER * !number, CHORE)
            ->run(&(struct act){cache, image_key(number), number + 1, .token = token});
    }
}

/* The old handle, if there is one, must move to the new cache. */
static void replace(struct larder *old, bool by_removing)
{
    struct larder_options options = {.size = MIB, .creation = LARDER_CREATE_REPLACE};
    struct larder *cache = NULL;

    if ((by_removing && larder_remove("test")) || larder_open("test", &options, &cache) ||
        larder_set(cache, S("new"), S("value"), 0))
        goto failed;
    *world.now += 2 * SECOND;

    /* The replacement of a followed cache is followed too, and misses until its link is up. */
    enum larder_status wanted = arena_gate(cache->arena) & GATE_LAPSED ? LARDER_MISS : LARDER_OK;
    if (old && (larder_exists(old, S("new")) != wanted || info_of(old).id != info_of(cache).id))
        goto failed;
    larder_close(cache);
    return;
failed:
    warnx("the damaged cache was not replaced: %s", larder_last_error());
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct input input = {bytes, size};
    uint64_t image = input_take(&input, 1), manner = input_take(&input, 1), token = 0;
    struct larder_options options = {.read_only = manner % 8 == 1,
                                     .size = manner % 8 / 7 * 2 * MIB};
    struct larder *cache;

    /* Not world_begin(), which would reset the sanitizers' thread-local variables too. */
    world.seed = UINT64_C(2) << 32;
    *world.now = made_at;
    random_forget();
    image_plant(&images[image % COUNT(images)], &input);
    if (manner % 8 == 2)
        run_tool(manner / 8);
    if (larder_open("test", &options, &cache) == LARDER_OK)
        for (unsigned step = 0; step < STEPS_MAX && input.left; step++)
            take_step(cache, &input, &token);
    if (image / 8 % 4 == 1)
        replace(cache, image / 32 % 2);
    larder_close(cache);
    return 0;
}
