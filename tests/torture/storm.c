/*
 * Each worker sets a timer that sends it SIGKILL or SIGSTOP a random moment later. So every signal
 * lands on a worker that is at work, at any instruction, however busy the machine is.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/daemon.h"
#include "support/workers.h"
#include "torture/load.h"
#include "torture/spills.h"
#include "torture/watch.h"

#define FAULTS 3000
#define FUSE_MAX_NS 1500000
#define FROZEN_MAX 3   /* The most workers that are left stopped at once. */
#define FREEZE_MAX 200 /* The most faults of other workers that one stays stopped for. */

/* A full storm goes on for up to this many more faults, until an index has grown and shrunk. */
#define OVERTIME 20000

static struct larder *caches[CACHES];
static volatile struct ledger *ledgers;

static struct post {
    pid_t worker;
    uint64_t thaw; /* The fault after which it goes on, or 0 if it is not stopped. */
} posts[WORKERS];

static struct {
    uint64_t seed, kills, stops;
    unsigned frozen;
    bool spills;
} storm;

static volatile sig_atomic_t unarmed = true;

static void on_resume(int signal)
{
    (void)signal;
    unarmed = true;
}

static void arm(uint64_t *seed)
{
    static bool made;
    static timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
                             .sigev_signo = draw(seed) % 2 ? SIGKILL : SIGSTOP};
    struct itimerspec fuse = {.it_value.tv_nsec = 20000 + (long)(draw(seed) % FUSE_MAX_NS)};

    unarmed = false;
    REQUIRE(!made || timer_delete(timer) == 0);
    made = true;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &fuse, NULL) == 0);
}

/* Most workers inherit the handles. */
enum habit {
    ATTACHES,      /* Opens the caches anew, which recovers dead workers. */
    CANNOT_REOPEN, /* Cannot reopen the file, as when forked after giving up root. */
    CLOSES_A_DUP,  /* As CANNOT_REOPEN, and closes a dup, which drops its lock. */
    CLOSES_ALL,    /* As CANNOT_REOPEN, and closes its descriptors. */
    ONLY_CLOSES,   /* Closes its descriptors after an ordinary fork. */
    HABITS = 12
};

static enum habit habit_of(uint64_t seed)
{
    return (enum habit)(draw(&seed) % HABITS);
}

static void work(struct larder *unused, unsigned number)
{
    uint64_t seed = storm.seed;
    enum habit habit = habit_of(seed);

    (void)unused;
    signal(SIGCONT, on_resume);
    if (habit == ATTACHES) {
        arm(&seed);
        load_open(caches);
    } else if (habit == CLOSES_A_DUP) {
        forbid_opening(false);
        close(dup(cache_descriptor()));
    } else if (habit == CLOSES_ALL || habit == ONLY_CLOSES) {
        close_cache_descriptors();
    }
    load_resume(caches, number, &ledgers[number]);
    for (;;) {
        if (unarmed)
            arm(&seed);
        load_step(caches, number, &ledgers[number], &seed);
        if (storm.spills)
            spills_step(caches, number, &seed);
    }
}

/*
 * A worker that has no descriptor and cannot get one relies on others to recover the dead. If all
 * the others were stopped it would wait in vain, since only another fault thaws them.
 */
static bool may_close_all(unsigned number)
{
    return number < WORKERS - FROZEN_MAX - 1;
}

static void start_worker(unsigned number)
{
    do
        storm.seed = draw(&storm.seed);
    while (habit_of(storm.seed) == CLOSES_ALL && !may_close_all(number));
    forbid_opening(habit_of(storm.seed) >= CANNOT_REOPEN && habit_of(storm.seed) <= CLOSES_ALL);
    posts[number] = (struct post){worker_start(work, NULL, number), 0};
    forbid_opening(false);
}

/* A worker that hangs is still killed by its timer, so a stall shows as a lack of progress. */
static void assert_progress(uint64_t faults)
{
    static uint64_t before[WORKERS];

    for (unsigned number = 0; faults % (5 * FREEZE_MAX) == 0 && number < WORKERS; number++) {
        if (ledgers[number].operations == before[number])
            ck_abort_msg("worker %u has stalled", number);
        before[number] = ledgers[number].operations;
    }
}

static void await_fault(void)
{
    int status;
    pid_t worker = waitpid(-1, &status, WUNTRACED);
    unsigned number = 0;

    while (number < WORKERS && posts[number].worker != worker)
        number++;
    REQUIRE(number < WORKERS);
    if (WIFEXITED(status))
        _exit(EXIT_FAILURE);
    if (WIFSIGNALED(status)) {
        REQUIRE(WTERMSIG(status) == SIGKILL);
        storm.kills++;
        start_worker(number);
    } else if (storm.stops++, storm.frozen < FROZEN_MAX) {
        storm.frozen++;
        posts[number].thaw = storm.kills + storm.stops + 1 + draw(&storm.seed) % FREEZE_MAX;
    } else {
        kill(worker, SIGCONT);
    }
}

static void thaw_those_due(uint64_t faults)
{
    for (struct post *post = posts; post < posts + WORKERS; post++) {
        if (post->thaw && post->thaw <= faults) {
            kill(post->worker, SIGCONT);
            post->thaw = 0;
            storm.frozen--;
        }
    }
}

/* Deletes each key, since clearing would hide a leak. */
static uint64_t capacity_of(struct larder *cache)
{
    const char *policy = info_of(cache).policy;

    OK(larder_del_prefix(cache, "", 0, NULL));
    OK(larder_set_policy(cache, "noeviction"));

    uint64_t capacity = items_fill(cache, 0, 500, 0);
    OK(larder_del_prefix(cache, "", 0, NULL));
    OK(larder_set_policy(cache, policy));
    return capacity;
}

/* The second storm has disk tiers. It does not wait for the indexes to grow and shrink. */
TEST_EACH(random_kills_and_stops_hurt_no_one, 2)
{
    const char *asked = getenv("FAULTS");
    uint64_t wanted = asked ? strtoull(asked, NULL, 10) : FAULTS;
    uint64_t capacity[CACHES], operations = 0, recoveries = 0;
    double least = 100;

    ledgers = shared_memory(WORKERS * sizeof *ledgers);
    load_is_tiny = shared_memory(sizeof *load_is_tiny);
    storm.seed = now_ms();
    load_open(caches);
    for (unsigned i = 0; i < CACHES; i++)
        capacity[i] = capacity_of(caches[i]);
    watch_begin(caches);
    if ((storm.spills = _i))
        spills_begin(caches);

    for (unsigned number = 0; number < WORKERS; number++)
        start_worker(number);
    for (uint64_t faults = 1;
         faults <= wanted || (wanted >= FAULTS && !storm.spills && !watch_has_seen_all());
         faults++) {
        ck_assert_msg(faults <= wanted + OVERTIME, "the indexes or the scans have stalled");
        await_fault();
        watch_step(caches);
        thaw_those_due(faults);
        assert_progress(faults);
        if (faults % 100 == 0)
            assert_sound(caches[faults / 100 % CACHES]);
    }
    for (unsigned number = 0; number < WORKERS; number++)
        worker_kill(posts[number].worker);

    for (unsigned number = 0; number < WORKERS; number++) {
        load_resume(caches, number, &ledgers[number]);
        operations += ledgers[number].operations;
    }
    for (unsigned i = 0; i < CACHES; i++) {
        struct larder_stats stats = stats_of(caches[i]);
        double left = 100.0 * (double)capacity_of(caches[i]) / (double)capacity[i];

        ck_assert_uint_eq(stats.refused_busy, 0);
        recoveries += stats.recoveries;
        least = left < least ? left : least;
        assert_sound(caches[i]);
    }
    printf("%" PRIu64 " kills and %" PRIu64 " stops in %" PRIu64 " operations; %" PRIu64
           " writes recovered; %.1f%% of the capacity left\n",
           storm.kills, storm.stops, operations, recoveries, least);
    watch_report();
    if (storm.spills && wanted >= FAULTS)
        spills_report(caches);
    ck_assert_uint_gt(recoveries, 0);
    ck_assert_double_ge(least, 97);
}
