/* Two workers use a cache. One gets a signal at a random moment. Does the other go on? */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <urcu/uatomic.h>

#include "harness/process.h"
#include "harness/report.h"
#include "harness/traffic.h"
#include "peers/hosted.h"
#include "sections.h"

enum { VICTIM, SURVIVOR, WORKERS };
enum { SIZE = 8 * MIB, KEYS = 1000, MILLISECOND = 1000000 };
enum { STEPS_AFTER = 5 };   /* Enough to reach every part of a cache that locks by parts. */
enum { SERVER_TRIALS = 2 }; /* For a server, the moment makes no difference. */

static const struct subject {
    const struct peer *peer;
    enum { WORKER, SERVER } victim;
} subjects[] = {
    {&larder_peer, WORKER},    {&apcu_peer, WORKER},  {&nginx_peer, WORKER},
    {&fastmmap_peer, WORKER},  {&lmdb_peer, WORKER},  {&redis_peer, WORKER},
    {&memcached_peer, WORKER}, {&redis_peer, SERVER}, {&memcached_peer, SERVER},
};

/* Shared with the workers. */
static struct worker {
    pid_t pid; /* Of the process that is inside the cache. */
    uint64_t steps;
} * workers;

static _Noreturn void work(struct store *store, const struct script *script, unsigned number)
{
    const struct peer *peer = store->peer;
    void *client = store_connect(store);
    workers[number].pid = peer->worker_pid ? peer->worker_pid(client) : getpid();
    struct operations step = {STEP, .key_len = options.key_size, .value = request_value,
                              .value_len = options.value_size};
    /* Errors are expected from here on, and show as a lack of progress. */
    if (!freopen("/dev/null", "w", stderr))
        _exit(FAILED);
    for (size_t next = script_start(script, number);; next = (next + STEP) % script->length) {
        step.keys = script->keys + next * options.key_size;
        step.is_set = script->is_set + next;
        peer->play(client, &step);
        uatomic_add_return(&workers[number].steps, 1);
    }
}

/* Whether a worker takes `steps` more steps, never pausing for longer than `pause_seconds`. */
static bool goes_on(unsigned number, unsigned steps, double pause_seconds)
{
    uint64_t seen = uatomic_read(&workers[number].steps), goal = seen + steps;
    /* Counting sleeps, and not the clock, makes allowance for a busy machine. */
    for (unsigned waited_ms = 0; seen < goal; waited_ms++) {
        if (waited_ms > pause_seconds * 1000)
            return false;
        sleep_ns(MILLISECOND);
        uint64_t now = uatomic_read(&workers[number].steps);
        if (now != seen)
            waited_ms = 0;
        seen = now;
    }
    return true;
}

static double patience(void)
{
    return MAX(2 * options.seconds, 0.1);
}

static bool survives(const struct subject *subject, const struct script *script, int signal)
{
    struct store *store = store_start(subject->peer, SIZE, NULL);
    pid_t children[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++) {
        children[i] = child_fork();
        if (children[i] == 0)
            work(store, script, i);
    }
    if (!goes_on(VICTIM, 1, 30) || !goes_on(SURVIVOR, 1, 30))
        errx(FAILED, "%s does not work, even before a signal", subject->peer->name);

    sleep_ns((10 + lrand48() % 20) * MILLISECOND);
    if (kill(subject->victim == SERVER ? store->server : workers[VICTIM].pid, signal) != 0)
        err(FAILED, "cannot signal %s", subject->peer->name);
    sleep_ns(10 * MILLISECOND); /* For the signal to land. */
    bool survived = goes_on(SURVIVOR, STEPS_AFTER, patience());

    for (unsigned i = 0; i < WORKERS; i++)
        child_kill(children[i]);
    store_stop(store);
    return survived;
}

void bench_signals(void)
{
    workers = allocate_shared(WORKERS, sizeof *workers);
    struct script *script = script_draw(KEYS, 0, 0.5);
    report_note("Trials in which the other worker failed, or hung for %g s.", patience());
    report_columns("Cache          \tSignal sent to\tSIGKILL \tSIGSTOP");

    uint64_t ours = 0;
    for (const struct subject *s = subjects; s < subjects + COUNT(subjects); s++) {
        uint64_t trials = s->victim == SERVER ? MIN(options.trials, SERVER_TRIALS) : options.trials;
        uint64_t by_kill = 0, by_stop = 0;
        for (uint64_t i = 0; i < trials; i++) {
            by_kill += !survives(s, script, SIGKILL);
            by_stop += !survives(s, script, SIGSTOP);
        }
        report_row("%s\t%s\t%" PRIu64 " of %" PRIu64 "\t%" PRIu64 " of %" PRIu64, s->peer->name,
                   s->victim == SERVER ? "the server" : "a worker", by_kill, trials, by_stop,
                   trials);
        if (s->peer == &larder_peer)
            ours = by_kill + by_stop;
    }
    report("larder, failed or hung", (double)ours, "times", AT_MOST(0), "%" PRIu64 " signals",
           2 * options.trials);
}
