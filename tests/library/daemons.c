/* Processes that close descriptors, give up root, change their root or namespace, or lose threads.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/daemon.h"
#include "support/machine.h"
#include "support/workers.h"

static volatile struct {
    int step;
    pid_t pid;
} * board;

enum habit { KEEPS_THEM, CLOSES_A_DUP, CLOSES_ALL, REUSES_THE_NUMBER, HABITS };

static void hold_a_lease(struct larder *cache, unsigned habit)
{
    struct larder_item item;

    EXPECT(LARDER_MISS, larder_lease(cache, S("key"), NULL, 0, NULL, &item));
    if (habit == CLOSES_A_DUP)
        close(dup(cache_descriptor()));
    else if (habit == CLOSES_ALL)
        close_cache_descriptors();
    else if (habit == REUSES_THE_NUMBER)
        dup2(STDERR_FILENO, cache_descriptor());
    board->step = 1;
    for (;;)
        pause();
}

/* Whether a lease's holder is taken to be alive shows whether its process is. */
static bool holder_seems_alive(struct larder *cache)
{
    struct larder_item item;

    return larder_lease(cache, S("key"), NULL, 0, &(struct larder_lease_options){.no_wait = true},
                        &item) == LARDER_EXISTS;
}

static void drop_root_and_fork(struct larder *cache, unsigned habit)
{
    become(OTHER_USER);
    board->pid = worker_start(hold_a_lease, cache, habit);
    for (;;)
        pause();
}

static void kill_and_leave_a_zombie(pid_t pid)
{
    char path[32], text[256] = "";

    ck_assert_int_eq(kill(pid, SIGKILL), 0);
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    for (int fd = open(path, O_RDONLY); !strstr(text, ") Z "); sleep_ms(1))
        REQUIRE(pread(fd, text, sizeof text - 1, 0) > 0);
}

/* The daemon's liveness is checked through its parent's handle, and through an unrelated one. */
TEST_EACH(a_daemon_that_cannot_reopen_the_file_lives_until_it_dies, 2 * HABITS)
{
    NEEDS(geteuid() == 0);

    struct larder *cache = cache_new(MIB, NULL);
    board = shared_memory(sizeof *board);

    pid_t parent = worker_start(drop_root_and_fork, cache, _i % HABITS);
    struct larder *judge = _i < HABITS ? cache : cache_open("test", NULL);
    WAIT_UNTIL(board->step && board->pid);
    ck_assert(holder_seems_alive(judge));
    kill_and_leave_a_zombie(board->pid);
    ck_assert(!holder_seems_alive(judge));
    worker_kill(parent);
}

static void open_and_daemonize(struct larder *unused, unsigned habit)
{
    (void)unused;
    drop_root_and_fork(cache_open("test", NULL), habit);
}

static void run_container(struct larder *unused, unsigned habit)
{
    (void)unused;
    ck_assert_int_eq(unshare(CLONE_NEWPID), 0);

    pid_t init = worker_start(open_and_daemonize, NULL, habit);
    WAIT_UNTIL(board->step == 2);
    worker_kill(init);
}

TEST(a_daemon_in_another_container_lives_until_that_has_no_handle_left)
{
    NEEDS(geteuid() == 0 && can_unshare(CLONE_NEWPID));

    struct larder *cache = cache_new(MIB, NULL);
    board = shared_memory(sizeof *board);

    pid_t host = worker_start(run_container, NULL, CLOSES_ALL);
    WAIT_UNTIL(board->step);
    ck_assert(holder_seems_alive(cache));
    board->step = 2;
    worker_wait(host);
    ck_assert(!holder_seems_alive(cache));
}

static void write_is_refused(struct larder *cache, unsigned number)
{
    EXPECT(LARDER_SYSTEM, item_set(cache, number, 10, 0));
    SAYS("leave the handle's descriptor open");
    ck_assert(item_get(cache, 1));
}

TEST(a_process_that_nobody_could_judge_reads_but_does_not_write)
{
    NEEDS(can_unshare(CLONE_NEWPID));

    struct larder *cache = cache_open(NULL, &(struct larder_options){.size = MIB});
    OK(item_set(cache, 1, 10, 0));
    close_cache_descriptors();
    ck_assert_int_eq(unshare(CLONE_NEWPID), 0);
    worker_wait(worker_start(write_is_refused, cache, 2));
    harness_pass_now();
}

static void fork_without_handlers(struct larder *unused, unsigned number)
{
    struct larder *cache = cache_open("test", NULL);
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

    (void)unused;
    if (child == 0)
        hold_a_lease(cache, number);
    board->pid = child;
}

TEST(a_child_that_ran_no_fork_handlers_outlives_its_parent)
{
    struct larder *cache = cache_new(MIB, NULL);

    board = shared_memory(sizeof *board);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    worker_wait(worker_start(fork_without_handlers, NULL, KEEPS_THEM));
    WAIT_UNTIL(board->step);

    bool alive = holder_seems_alive(cache);
    worker_kill(board->pid);
    ck_assert(alive && !holder_seems_alive(cache));
}

#define MANY 100000

static void overwrite_after_growth(struct larder *cache, unsigned number)
{
    (void)number;
    close_cache_descriptors();
    forbid_opening(true);
    board->step = 1;
    WAIT_UNTIL(board->step == 2);
    ck_assert_uint_eq(items_get(cache, 0, MANY), MANY);
    items_set(cache, 0, MANY, 3, 0);
    EXPECT(LARDER_SYSTEM, larder_resize(cache, 4 * MIB));
    SAYS("descriptor");
}

TEST_EACH(a_worker_with_no_descriptor_sees_the_cache_grow, 2)
{
    struct larder *cache =
        cache_open(_i ? "test" : NULL, &(struct larder_options){.size = 2 * MIB});

    board = shared_memory(sizeof *board);
    pid_t worker = worker_start(overwrite_after_growth, cache, 0);
    WAIT_UNTIL(board->step);
    OK(larder_resize(cache, 32 * MIB));
    items_set(cache, 0, MANY, 100, 0);
    board->step = 2;
    worker_wait(worker);
    ck_assert_uint_eq(stats_of(cache).payload_bytes, MANY * (ITEM_KEY_LEN + 3));
    assert_sound(cache);
}

/* Every call here opens or reads a file somewhere. */
static void *work_while_cancelled(void *cache)
{
    struct larder *other;

    pthread_cancel(pthread_self());
    OK(larder_resize(cache, 4 * MIB));
    OK(larder_check(cache, NULL, NULL));
    OK(larder_remove("test"));
    OK(item_set(cache, 1, 10, 0));
    OK(larder_open("test", &(struct larder_options){.size = 3 * MIB}, &other));
    larder_close(other);
    board->step = 1;
    pthread_testcancel();
    return NULL;
}

TEST(no_call_is_a_cancellation_point)
{
    struct larder *cache = cache_new(2 * MIB, NULL);
    pthread_t thread;
    void *how;

    board = shared_memory(sizeof *board);
    ck_assert(!pthread_create(&thread, NULL, work_while_cancelled, cache) &&
              !pthread_join(thread, &how));
    ck_assert(how == PTHREAD_CANCELED && board->step == 1);
    OK(larder_resize(cache, 6 * MIB));
}

/* Gives one system call this seccomp answer, if its third argument has all of these bits. */
static bool filter(unsigned call, unsigned bits, unsigned answer)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, answer),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
           !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(steps), steps});
}

static bool enter_jail(void)
{
    return !chroot(larder_folder()) && !mkdir("/shm", 0700) && !setenv("LARDER_DIR", "/shm", 1);
}

static bool enter_sandbox(int which)
{
    if (which == 0)
        return filter(SYS_fchown, 0, SECCOMP_RET_KILL_PROCESS);
    if (which == 1)
        return filter(SYS_openat, O_TMPFILE, SECCOMP_RET_ERRNO | EOPNOTSUPP);
    return enter_jail();
}

/* With no fchown(), with no O_TMPFILE, and with no /proc. */
TEST_EACH(a_cache_has_its_whole_life_in_a_sandbox, 3)
{
    char owner[32];
    struct larder *cache;

    NEEDS(enter_sandbox(_i));
    snprintf(owner, sizeof owner, "%u:%u", geteuid(), getegid());
    OK(larder_open("test", &(struct larder_options){.size = MIB, .owner = owner}, &cache));
    items_set(cache, 0, 100, 100, 0);
    larder_close(cache);

    cache = cache_new(32 * MIB, NULL);
    ck_assert(info_of(cache).size == 32 * MIB && items_get(cache, 0, 100) == 100);
    cache_open("test", &(struct larder_options){.creation = LARDER_CREATE_REPLACE});
    ck_assert(!item_get(cache, 1) && files_in_folder() == 1);

    for (int anonymous = 0; anonymous < 2; anonymous++) {
        cache = anonymous ? cache_open(NULL, &(struct larder_options){.size = MIB}) : cache;
        board = shared_memory(sizeof *board);

        pid_t worker = worker_start(hold_a_lease, cache, CLOSES_ALL);
        WAIT_UNTIL(board->step);
        ck_assert(holder_seems_alive(cache));
        worker_kill(worker);
        ck_assert(!holder_seems_alive(cache));
    }
    OK(larder_remove("test"));
    ck_assert_uint_eq(files_in_folder(), 0);
    if (_i == 2)
        harness_pass_now();
}

static void delete_from_a_jail(struct larder *cache, unsigned number)
{
    (void)number;
    REQUIRE(enter_jail());
    board->step = 1;
    WAIT_UNTIL(board->step == 2);
    EXPECT(LARDER_NO_CACHE, larder_del(cache, KEY(1)));
    SAYS("changed its root");
    EXPECT(LARDER_NO_CACHE, item_set(cache, 1, 10, 0));
}

TEST(a_jailed_worker_that_cannot_follow_a_replacement_is_told_so)
{
    NEEDS(geteuid() == 0);
    board = shared_memory(sizeof *board);

    pid_t worker = worker_start(delete_from_a_jail, cache_new(MIB, NULL), 0);
    WAIT_UNTIL(board->step);
    cache_open("test", &(struct larder_options){.creation = LARDER_CREATE_REPLACE});
    board->step = 2;
    worker_wait(worker);
}

static void count_in_container(struct larder *unused, unsigned number)
{
    char id[40];
    int64_t count;

    (void)unused;
    snprintf(id, sizeof id, "%08u-0000-0000-0000-000000000000\n", number);
    REQUIRE(!number || (private_mounts() && cover_file("/proc/sys/kernel/random/boot_id", id)));
    OK(larder_incr(cache_new(MIB, NULL), S("count"), 1, 0, &count));
    ck_assert_int_eq(count, ++board->step);
}

/* In memory and on a disk, made in a container or on the host. */
TEST_EACH(containers_with_their_own_boot_ids_share_a_cache_with_the_host, 4)
{
    char disk[] = "/var/tmp/larder-test.XXXXXX";

    NEEDS(private_mounts());
    REQUIRE(_i < 2 || (mkdtemp(disk) && setenv("LARDER_DIR", disk, 1) == 0));
    board = shared_memory(sizeof *board);
    for (unsigned turn = 0; turn < 4; turn++)
        worker_wait(worker_start(count_in_container, NULL, (turn + (unsigned)_i % 2) % 3));
    OK(larder_remove("test"));
    rmdir(disk);
}
