/*
 * Writers that are caught in the middle of an event. Taking away a page of the ring, in the writer
 * alone, stops it at its first store there.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "listening.h"

#define RING (64 * KIB)
#define MARKER "a key that is easy to find in the file"

/* This process's one mapping of the cache. */
static char *mapping(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512], *start = NULL;

    REQUIRE(maps);
    while (!start && fgets(line, sizeof line, maps))
        if (strstr(line, " rw-s 00000000 ") && strstr(line, larder_folder()))
            REQUIRE(sscanf(line, "%p", (void **)&start) == 1);
    fclose(maps);
    REQUIRE(start);
    return start;
}

/*
 * Where the next event's body will go: after the marker's. The search finds the marker in the ring
 * first, as the ring is before the log.
 */
static char *next_body(struct larder *cache)
{
    OK(larder_set(cache, S(MARKER), S("v"), 1));
    WAIT_UNTIL(larder_exists(cache, S(MARKER)) == LARDER_MISS);

    char *found = memmem(mapping(), info_of(cache).size, S(MARKER));
    REQUIRE(found);
    return found + strlen(MARKER);
}

static char *trap;

static void protect_trap(int protection)
{
    size_t page = (size_t)getpagesize();

    mprotect(trap - (uintptr_t)trap % page, page, protection);
}

static void stop_here(int signal)
{
    (void)signal;
    raise(SIGSTOP);
    protect_trap(PROT_READ | PROT_WRITE);
}

static void meet_item(struct larder *cache, unsigned n)
{
    REQUIRE(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = stop_here}, NULL) == 0);
    protect_trap(PROT_READ);
    REQUIRE(!item_get(cache, n));
}

struct scene {
    struct larder *cache;
    struct larder_subscription *subscription;
    pid_t writer;
};

/* A writer has removed item 0, and is stopped before it has written the event. */
static struct scene stop_a_writer(void)
{
    struct scene scene = {ringed_cache(4 * MIB, getpagesize() > 4096 ? 8 * RING : RING), NULL, 0};
    int status;

    trap = next_body(scene.cache);
    scene.subscription = passive_subscriber(scene.cache, 0);
    OK(item_set(scene.cache, 0, 8, 1));
    sleep_ms(2);
    scene.writer = worker_start(meet_item, scene.cache, 0);
    REQUIRE(waitpid(scene.writer, &status, WUNTRACED) == scene.writer && WIFSTOPPED(status));
    return scene;
}

static void resume(pid_t writer)
{
    REQUIRE(kill(writer, SIGCONT) == 0);
    worker_wait(writer);
}

TEST(a_writer_that_is_only_slow_loses_nothing)
{
    struct scene scene = stop_a_writer();
    struct larder_event event;

    items_expire(scene.cache, 1, 2);
    EXPECT(LARDER_MISS, larder_next_event(scene.subscription, 0, &event));
    resume(scene.writer);
    hear_expiry(scene.subscription, KEY(0));
    hear_expiry(scene.subscription, KEY(1));
}

TEST(a_killed_writer_loses_one_event_and_that_is_reported)
{
    struct scene scene = stop_a_writer();

    worker_kill(scene.writer);
    items_expire(scene.cache, 1, 2);
    ck_assert_uint_eq(hear(scene.subscription, LARDER_EVENT_LOST).lost, 1);
    hear_expiry(scene.subscription, KEY(1));
    hear_nothing(scene.subscription);
}

TEST(waiting_for_a_stopped_writer_does_not_cost_later_events)
{
    struct scene scene = stop_a_writer();
    struct larder_event event;
    uint64_t heard = 0, lost = 0;

    for (uint64_t n = 1; n < 20001; n += 100) {
        items_expire(scene.cache, n, n + 100);
        while (larder_next_event(scene.subscription, 0, &event) == LARDER_OK) {
            lost += event.lost;
            REQUIRE(event.lost || item_of(&event) == ++heard);
        }
    }
    ck_assert_uint_eq(lost, 1);
    ck_assert_uint_eq(heard, 20000);
    worker_kill(scene.writer);
}

TEST(a_writer_that_resumes_a_lap_late_spoils_events_but_forges_none)
{
    struct scene scene = stop_a_writer();
    uint64_t count = 20000, next = 0, gaps = 0;

    items_expire(scene.cache, 1, count);
    resume(scene.writer);
    while (next < count) {
        struct larder_event event;

        OK(larder_next_event(scene.subscription, 30000, &event));
        gaps += event.kind == LARDER_EVENT_LOST;
        REQUIRE(event.kind == LARDER_EVENT_LOST || item_of(&event) == next);
        next += event.kind == LARDER_EVENT_LOST ? event.lost : 1;
    }
    ck_assert_uint_eq(next, count);
    ck_assert_uint_ge(gaps, 2);
}

TEST_EACH(damage_to_the_ring_gives_losses_and_no_wrong_event, 20)
{
    struct larder *cache = ringed_cache(4 * MIB, RING);
    unsigned char *ring = (unsigned char *)next_body(cache) - RING / 3;
    struct larder_subscription *subscription = passive_subscriber(cache, 0);
    uint64_t seed = (uint64_t)_i, next = 0, lost = 0;
    struct larder_event event;

    items_expire(cache, 0, 1000);
    for (int i = 0; i < 200; i++)
        ring[128 + draw(&seed) % (RING / 2)] ^= 1U << draw(&seed) % 8;
    /* Move the ring on, so that the subscriber does not wait at holes. */
    items_expire(cache, 1000, 1300);
    for (uint64_t end = 1300; next < 1000; items_expire(cache, end, end + 20), end += 20) {
        while (larder_next_event(subscription, 0, &event) == LARDER_OK) {
            REQUIRE(event.kind == LARDER_EVENT_LOST || item_of(&event) == next);
            next += event.lost ? event.lost : 1;
            lost += event.lost;
        }
    }
    ck_assert_uint_gt(lost, 50);
}
