/* How soon a sleeping waiter has what it waits for, and what it costs meanwhile. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "harness/process.h"
#include "harness/report.h"
#include "sections.h"

#define KEY "key", 3
enum { ASLEEP_NS = 1000000 }; /* Time for the waiter to fall asleep. */

static struct larder *cache;
static struct larder_subscription *subscription;
static uint64_t held; /* A fence or a token. */
static const struct larder_member job = {.bytes = "key", .length = 3};

static void take_lease(void)
{
    struct larder_item item;
    larder_del(cache, KEY);
    larder_lease(cache, KEY, NULL, 0, NULL, &item);
}

static void fill_lease(void)
{
    must(larder_set(cache, KEY, "", 0, 0));
}

static enum larder_status await_lease(uint64_t timeout_ms)
{
    struct larder_item item;
    return larder_lease(cache, KEY, NULL, 0,
                        &(struct larder_lease_options){.timeout_ms = timeout_ms}, &item);
}

static void take_lock(void)
{
    must(larder_lock(cache, KEY, NULL, &held));
}

static void release_lock(void)
{
    must(larder_unlock(cache, KEY, held));
}

static enum larder_status await_lock(uint64_t timeout_ms)
{
    enum larder_status status =
        larder_lock(cache, KEY, &(struct larder_lock_options){.timeout_ms = timeout_ms}, &held);
    return status == LARDER_OK ? larder_unlock(cache, KEY, held) : status;
}

static void empty_queue(void)
{
    larder_del(cache, KEY);
}

static void push(void)
{
    must(larder_rpush(cache, KEY, &job, 1, NULL));
}

static enum larder_status await_job(uint64_t timeout_ms)
{
    static struct larder_members popped;
    return larder_bpop(cache, &job, 1, &(struct larder_pop_options){.timeout_ms = timeout_ms}, NULL,
                       &popped);
}

/* The key has expired by the time of the read, which records the event. */
static void set_briefly(void)
{
    must(larder_set(cache, KEY, "", 0, 1));
}

static void find_expired(void)
{
    larder_exists(cache, KEY);
}

static enum larder_status await_event(uint64_t timeout_ms)
{
    struct larder_event event;
    return larder_next_event(subscription, timeout_ms, &event);
}

static const struct wait_kind {
    const char *name;
    void (*block)(void), (*unblock)(void);
    enum larder_status (*await)(uint64_t timeout_ms);
} kinds[] = {
    {"A lease", take_lease, fill_lease, await_lease},
    {"A lock", take_lock, release_lock, await_lock},
    {"A pop", empty_queue, push, await_job},
    {"An event", set_briefly, find_expired, await_event},
};

/* The waiter is a new process each time. Only its last wait is timed, when its pages are mapped. */
static double wake_us(const struct wait_kind *kind, volatile uint64_t *woke_at)
{
    enum { WAITS = 8 };
    uint64_t unblocked = 0;
    int go[2];
    if (pipe(go))
        must(LARDER_SYSTEM);
    pid_t waiter = child_fork();
    for (size_t i = 0; i < WAITS && !waiter && read(go[0], &(char){0}, 1) == 1; i++) {
        must(kind->await(UINT64_MAX));
        *woke_at = now_ns();
    }
    if (!waiter)
        _exit(0);
    for (size_t i = 0; i < WAITS; i++) {
        *woke_at = 0;
        kind->block();
        if (write(go[1], "", 1) != 1)
            must(LARDER_SYSTEM);
        sleep_ns(2 * (uint64_t)ASLEEP_NS);
        unblocked = now_ns();
        kind->unblock();
        while (!*woke_at)
            sleep_ns(ASLEEP_NS / 4);
    }
    child_wait(waiter);
    close(go[0]);
    close(go[1]);
    return (double)(*woke_at - unblocked) / 1000;
}

static void report_idle(const struct wait_kind *kind)
{
    uint64_t began = now_ns(), before = cpu_ns();
    kind->await((uint64_t)(options.seconds * 10000) + 1);
    char *measure = format("%s, idle, of a core", kind->name);
    report(measure, 100 * (double)(cpu_ns() - before) / (double)(now_ns() - began), "%",
           AT_MOST(0.1), "over %.1f s", (double)(now_ns() - began) / 1e9);
    free(measure);
}

static void report_kind(const struct wait_kind *kind, volatile uint64_t *woke_at)
{
    size_t count = 2 * options.rounds + 1;
    double *times = allocate(count, sizeof *times);
    for (size_t i = 0; i < count; i++) {
        must(larder_subscribe(cache, &(struct larder_subscribe_options){.passive = true},
                              &subscription));
        times[i] = wake_us(kind, woke_at);
        larder_unsubscribe(subscription);
    }
    char *measure = format("%s, median wake", kind->name);
    report(measure, percentile(times, count, 0.5), "us", AT_MOST(100),
           "the slowest of %zu took %.0f us", count, percentile(times, count, 1));
    free(measure);
    free(times);
}

void bench_waits(void)
{
    volatile uint64_t *woke_at = allocate_shared(1, sizeof *woke_at);
    must(larder_open(NULL, &(struct larder_options){.size = options.size, .events_size = MIB},
                     &cache));
    report_note("From the start of the write to the return of the call in a sleeping process.");
    for (size_t i = 0; i < COUNT(kinds); i++)
        report_kind(&kinds[i], woke_at);
    /* The events section has an idle subscriber. */
    for (size_t i = 0; kinds[i].await != await_event; i++) {
        kinds[i].block();
        pid_t waiter = child_fork();
        if (!waiter) {
            report_idle(&kinds[i]);
            _exit(0);
        }
        child_wait(waiter);
    }
}
