/* The rebuilding process is killed or stopped before each of its system calls in turn. */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/workers.h"
#include "upgrade/files.h"

/* These fork hundreds of times, which AddressSanitizer makes slow. */
#ifndef __SANITIZE_ADDRESS__

#define STOPPED_AT_ONCE 32 /* Each may cost the next opener a second of waiting. */

/* Opening the cache with these options rebuilds it, from either layout. */
static const struct larder_options options = {.size = 2 * MIB, .events_size = 16 * KIB};

static struct image image;
static struct inventory inventory;

static void set_scene(bool of_0_1_0)
{
    static char value[200000];
    struct client client = of_0_1_0 ? client_open(old_release(), "test", &options)
                                    : client_open(&this_release, "test",
                                                  &(struct larder_options){.size = options.size});

    for (enum larder_type type = LARDER_HASH; type <= LARDER_ZSET; type++) {
        OK(add_members(client, type, item_key(type).text, 0, 200, 20));
        OK(CALL(client, set, KEY(10 + type), value, sizeof value, HOUR_MS));
    }
    inventory = inventory_of(client);
    client.calls->close(client.cache);
    image = image_take();
}

static _Noreturn void open_and_count(void)
{
    struct larder *cache;
    int64_t count;

    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) || raise(SIGSTOP))
        _exit(LARDER_SYSTEM);

    enum larder_status status = larder_open("test", &options, &cache);
    if (status == LARDER_OK)
        status = larder_incr(cache, S("opened"), 1, 0, &count);
    if (status != LARDER_OK)
        dprintf(STDERR_FILENO, "%s\n", larder_last_error());
    _exit((int)status);
}

/* Starts an opener, and halts it on entering a system call. Gives 0 if it ends before that one. */
static pid_t open_until(unsigned call)
{
    pid_t opener = fork();
    int state;

    if (opener == 0)
        open_and_count();
    REQUIRE(waitpid(opener, &state, 0) == opener && WIFSTOPPED(state));
    REQUIRE(ptrace(PTRACE_SETOPTIONS, opener, NULL, PTRACE_O_EXITKILL) == 0);
    for (unsigned halt = 0; halt <= 2 * call; halt++) {
        REQUIRE(ptrace(PTRACE_SYSCALL, opener, NULL, NULL) == 0);
        REQUIRE(waitpid(opener, &state, 0) == opener);
        if (!WIFSTOPPED(state)) {
            ck_assert_int_eq(state, 0);
            return 0;
        }
        ck_assert_int_eq(WSTOPSIG(state), SIGTRAP);
    }
    return opener;
}

static struct larder *open_after(unsigned call)
{
    struct larder *cache;

    if (larder_open("test", &options, &cache) != LARDER_OK)
        ck_abort_msg("after call %u: %s", call, larder_last_error());
    return cache;
}

static void assert_intact_and_tidy(struct larder *cache, unsigned call)
{
    larder_del(cache, S("opened"));
    assert_holds(cache, inventory);
    if (files_in_folder() != 1)
        ck_abort_msg("after call %u there are %u files", call, files_in_folder());
    larder_close(cache);
}

TEST_EACH(a_kill_at_any_step_loses_nothing_and_leaves_no_file, 2)
{
    unsigned call = 0;

    set_scene(_i);
    for (pid_t opener; (opener = open_until(call)); call++) {
        worker_kill(opener);

        struct larder *cache = open_after(call);
        REQUIRE(info_of(cache).layout == 2 && info_of(cache).events_size == options.events_size);
        assert_intact_and_tidy(cache, call);
        image_restore(image);
    }
    ck_assert_uint_gt(call, 20);
}

/* In a folder of its own, as many of these run at once. */
static void stop_and_resume(struct larder *unused, unsigned call)
{
    char folder[PATH_MAX];
    int64_t count;

    (void)unused;
    snprintf(folder, sizeof folder, "%s/%u", larder_folder(), call);
    REQUIRE(mkdir(folder, 0700) == 0 && setenv("LARDER_DIR", folder, 1) == 0);
    image_restore(image);

    pid_t opener = open_until(call);
    if (opener) {
        struct larder *cache = open_after(call);

        OK(larder_incr(cache, S("opened"), 1, 0, &count));
        REQUIRE(ptrace(PTRACE_DETACH, opener, NULL, NULL) == 0);
        worker_wait(opener);
        OK(larder_incr(cache, S("opened"), 0, 0, &count));
        if (count != 2)
            ck_abort_msg("after call %u a write is lost", call);
        assert_intact_and_tidy(cache, call);
    }
    unlink(cache_path("test"));
}

static unsigned count_calls(void)
{
    unsigned calls = 0;

    for (pid_t opener; (opener = open_until(calls)); calls += 8) {
        worker_kill(opener);
        larder_close(open_after(calls));
        image_restore(image);
    }
    return calls;
}

TEST_EACH(a_stop_at_any_step_holds_nobody_up_and_loses_no_write, 2)
{
    pid_t workers[STOPPED_AT_ONCE];

    set_scene(_i);

    unsigned calls = count_calls();
    ck_assert_uint_gt(calls, 20);
    for (unsigned first = 0; first < calls; first += STOPPED_AT_ONCE) {
        for (unsigned i = 0; i < STOPPED_AT_ONCE; i++)
            workers[i] = worker_start(stop_and_resume, NULL, first + i);
        for (unsigned i = 0; i < STOPPED_AT_ONCE; i++)
            worker_wait(workers[i]);
    }
}

#endif
