/*
 * Who waits for a computation, and whose result is stored. Most tests drive every caller from one
 * thread, with larder_fetch_step().
 */
#include <pthread.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/workers.h"

#define CROWD 10

typedef struct larder_fetch_state fetch;

static struct larder *cache;
static struct larder_lease_options options;
static struct larder_item item;
static char buffer[300 * KIB];

static enum larder_status step_on(const char *key, fetch *state)
{
    return larder_fetch_step(cache, S(key), buffer, sizeof buffer, &options, state, &item);
}

static enum larder_status step(fetch *state)
{
    return step_on("k", state);
}

static enum larder_status store(fetch *state, const char *value)
{
    return larder_fetch_store(cache, S("k"), S(value), NULL, state);
}

/* Gives each caller that is not computing one step, and counts those that begin to. */
static unsigned step_all(fetch crowd[CROWD])
{
    unsigned began = 0;

    for (fetch *at = crowd; at < crowd + CROWD; at++) {
        if (at->internal.computing)
            continue;

        enum larder_status status = step(at);
        ck_assert(status == LARDER_MISS || (status == LARDER_EXISTS && at->wait.pause_us > 0));
        began += status == LARDER_MISS;
    }
    return began;
}

/* Takes a lease, and lets it run out. Later leases last. */
static void begin_and_overrun(fetch *state, uint64_t lease_ms)
{
    options.lease_ms = lease_ms;
    EXPECT(LARDER_MISS, step(state));
    options.lease_ms = 0;
    sleep_ms(lease_ms + 1);
}

/* ---- Failures ---- */

TEST_EACH(waiters_compute_side_by_side_after_a_failure_and_later_callers_wait, 2)
{
    fetch first = {0}, crowd[CROWD] = {0}, later[CROWD] = {0};

    cache = cache_new(MIB, NULL);
    EXPECT(LARDER_MISS, step(&first));
    ck_assert_uint_eq(step_all(crowd), 0);
    if (_i)
        EXPECT(LARDER_TOO_BIG,
               larder_fetch_store(cache, S("k"), buffer, sizeof buffer, NULL, &first));
    else
        larder_fetch_fail(cache, S("k"), &first);
    ck_assert_uint_eq(step_all(crowd), CROWD);
    for (fetch *at = crowd; at < crowd + CROWD; at++)
        larder_fetch_fail(cache, S("k"), at);

    ck_assert_uint_eq(step_all(later), 1);
    ck_assert_uint_eq(step_all(later), 0);
    OK(store(&later[0], "works"));
    OK(step(&later[1]));
    ck_assert_uint_eq(stats_of(cache).misses, CROWD + 2);
}

TEST(the_first_of_the_results_computed_side_by_side_is_stored)
{
    fetch first = {0}, crowd[CROWD] = {0};

    cache = cache_new(MIB, NULL);
    EXPECT(LARDER_MISS, step(&first));
    step_all(crowd);
    larder_fetch_fail(cache, S("k"), &first);
    step_all(crowd);
    larder_fetch_fail(cache, S("k"), &crowd[CROWD - 1]);
    OK(store(&crowd[3], "three"));
    EXPECT(LARDER_EXISTS, store(&crowd[4], "four"));
    larder_fetch_fail(cache, S("k"), &crowd[5]);
    ck_assert_str_eq(text_of(cache, "k"), "three");
}

TEST(a_failure_after_a_takeover_frees_the_waiters)
{
    fetch slow = {0}, crowd[CROWD] = {0};

    cache = cache_new(MIB, NULL);
    begin_and_overrun(&slow, 1);
    ck_assert_uint_eq(step_all(crowd), 1);
    larder_fetch_fail(cache, S("k"), &slow);
    EXPECT(LARDER_EXISTS, step(&(fetch){0}));
    ck_assert_uint_eq(step_all(crowd), CROWD - 1);
}

TEST_EACH(waiters_sit_through_two_computations_that_leave_no_value, 2)
{
    fetch holders[2] = {0}, crowd[CROWD] = {0};

    cache = cache_new(MIB, NULL);
    for (size_t i = 0; i < COUNT(holders); i++) {
        EXPECT(LARDER_MISS, step(&holders[i]));
        ck_assert_uint_eq(step_all(crowd), 0);
        if (_i)
            larder_fetch_cancel(cache, S("k"), &holders[i]);
        else
            EXPECT(LARDER_MISS, larder_del(cache, S("k")));
    }
    EXPECT(LARDER_MISS, step(&(fetch){0}));
    ck_assert_uint_eq(step_all(crowd), CROWD);
}

static void compute_for_ever(struct larder *inherited, unsigned number)
{
    (void)number;
    EXPECT(LARDER_MISS, step(&(fetch){0}));
    OK(larder_set(inherited, S("began"), S(""), 0));
    for (;;)
        pause();
}

TEST(one_waiter_takes_over_from_a_holder_that_dies)
{
    fetch crowd[CROWD] = {0};
    pid_t holder = worker_start(compute_for_ever, cache = cache_new(MIB, NULL), 0);

    WAIT_UNTIL(larder_exists(cache, S("began")) == LARDER_OK);
    ck_assert_uint_eq(step_all(crowd), 0);
    worker_kill(holder);
    ck_assert_uint_eq(step_all(crowd), 1);
    ck_assert_uint_eq(step_all(crowd), 0);
}

TEST_EACH(keys_that_failed_give_their_space_back, 2)
{
    cache = cache_new(MIB, _i ? "noeviction" : NULL);
    items_set(cache, 0, 1000, 200, 0);
    for (uint64_t n = 1000; n < 60000; n++) {
        fetch state = {0};

        EXPECT(LARDER_MISS, step_on(item_key(n).text, &state));
        ck_assert_uint_ne(item.token, 0);
        larder_fetch_fail(cache, KEY(n), &state);
    }
    items_set(cache, 1000, 2500, 200, 0);
    ck_assert_uint_eq(items_count(cache, 0, 2500), 2500);
    assert_sound(cache);
}

/* ---- Late results ---- */

TEST_EACH(a_late_result_is_stored_in_a_full_cache_under_traffic, 2)
{
    fetch slow = {0}, next = {0};

    cache = cache_new(MIB, NULL);
    items_set(cache, 0, 6000, 200, 0);
    begin_and_overrun(&slow, 300); /* Its record lasts two seconds more. */
    items_set(cache, 6000, 18000, 200, 0);
    if (_i)
        EXPECT(LARDER_MISS, step(&next));
    OK(store(&slow, "late"));
    EXPECT(LARDER_EXISTS, store(&next, "later"));
    ck_assert_str_eq(text_of(cache, "k"), "late");
}

TEST(a_lease_that_is_never_ended_goes_in_the_end)
{
    fetch forgotten = {0};

    cache = cache_new(MIB, NULL);
    begin_and_overrun(&forgotten, 1);
    sleep_ms(10);
    items_set(cache, 0, 18000, 200, 0);
    EXPECT(LARDER_CHANGED, store(&forgotten, "late"));
}

TEST(a_late_cancellation_leaves_the_next_holder_alone)
{
    fetch slow = {0}, next = {0};

    cache = cache_new(MIB, NULL);
    begin_and_overrun(&slow, 1);
    EXPECT(LARDER_MISS, step(&next));
    larder_fetch_cancel(cache, S("k"), &slow);
    EXPECT(LARDER_EXISTS, step(&(fetch){0}));
    OK(store(&next, "next"));
}

static void delete_by_scan(void)
{
    char key[LARDER_KEY_MAX];
    size_t key_len;
    bool leased;

    for (uint64_t cursor = 0;
         larder_scan_with_leases(cache, &cursor, key, &key_len, &item, &leased) == LARDER_OK;) {
        ck_assert(leased == (item.length == 0));
        EXPECT(leased ? LARDER_MISS : LARDER_OK, larder_del(cache, key, key_len));
    }
}

#define DELETIONS 7

static void delete_somehow(int way)
{
    switch (way) {
    case 0:
        EXPECT(LARDER_MISS, larder_del(cache, S("k")));
        break;
    case 1:
        EXPECT(LARDER_MISS, larder_take(cache, S("k"), NULL, 0, NULL));
        break;
    case 2:
        OK(larder_del_prefix(cache, S("k"), NULL));
        break;
    case 3:
        OK(larder_set(cache, S("other"), S("value"), 0));
        delete_by_scan();
        ck_assert_str_eq(text_of(cache, "other"), "(miss)");
        break;
    case 4:
        OK(larder_clear(cache));
        break;
    case 5:
        OK(larder_set(cache, S("k"), S("brief"), 1));
        sleep_ms(2);
        ck_assert_str_eq(text_of(cache, "k"), "(miss)");
        break;
    default:
        OK(larder_remove("test"));
    }
}

/*
 * The change comes after the lease has run out, while a successor holds it, or while it is vacant.
 */
TEST_EACH(any_change_between_holders_voids_a_late_result, 3 * DELETIONS)
{
    fetch slow = {0}, next = {0}, last = {0};

    cache = cache_new(MIB, NULL);
    begin_and_overrun(&slow, 1);
    if (_i / DELETIONS >= 1)
        EXPECT(LARDER_MISS, step(&next));
    if (_i / DELETIONS == 2)
        larder_fetch_fail(cache, S("k"), &next);
    delete_somehow(_i % DELETIONS);
    EXPECT(LARDER_MISS, step(&last));
    EXPECT(LARDER_CHANGED, store(&slow, "old"));
    EXPECT(LARDER_CHANGED, store(&next, "old"));
    OK(store(&last, "new"));
}

TEST_EACH(a_deleted_value_is_not_served_as_stale, DELETIONS)
{
    cache = cache_new(MIB, NULL);
    options.stale_ms = 3600000;
    OK(larder_set(cache, S("k"), S("old"), 1));
    sleep_ms(2);
    delete_somehow(_i);
    EXPECT(LARDER_MISS, step(&(fetch){0}));
    EXPECT(LARDER_EXISTS, step(&(fetch){0}));
}

TEST(breaking_a_lease_refuses_its_result_and_never_removes_a_value)
{
    fetch first = {0}, second = {0};

    cache = cache_new(MIB, NULL);
    EXPECT(LARDER_MISS, larder_break_lease(cache, S("k")));
    EXPECT(LARDER_MISS, step(&first));
    OK(larder_break_lease(cache, S("k")));
    EXPECT(LARDER_MISS, step(&second));
    EXPECT(LARDER_CHANGED, store(&first, "old"));
    OK(store(&second, "new"));
    EXPECT(LARDER_EXISTS, larder_break_lease(cache, S("k")));
    ck_assert_str_eq(text_of(cache, "k"), "new");
}

/* ---- Deadlocks ---- */

TEST(nested_callers_wait_for_their_equals_only)
{
    fetch pages[2] = {0}, direct = {0};
    fetch parts[2] = {{.outer = &pages[0]}, {.outer = &pages[1]}};

    cache = cache_new(MIB, NULL);
    EXPECT(LARDER_MISS, step_on("page 0", &pages[0]));
    EXPECT(LARDER_MISS, step_on("page 1", &pages[1]));
    EXPECT(LARDER_MISS, step(&direct));
    EXPECT(LARDER_MISS, step(&parts[0]));
    EXPECT(LARDER_EXISTS, step(&parts[1]));
    EXPECT(LARDER_EXISTS, step(&(fetch){0}));
    OK(store(&direct, "part"));
    OK(step(&parts[1]));
}

TEST(a_computation_that_has_ended_is_no_longer_around_its_callers)
{
    fetch ended = {0}, holder = {0};

    cache = cache_new(MIB, NULL);
    EXPECT(LARDER_MISS, step(&ended));
    larder_fetch_cancel(cache, S("k"), &ended);
    EXPECT(LARDER_MISS, step(&holder));
    EXPECT(LARDER_EXISTS, step(&(fetch){.outer = &ended}));
}

TEST(no_depth_of_nesting_waits_for_a_caller_around_it)
{
    fetch states[40] = {0};

    cache = cache_new(MIB, NULL);
    for (size_t n = 0; n < COUNT(states); n++) {
        states[n].outer = n ? &states[n - 1] : NULL;
        EXPECT(LARDER_MISS, step_on(item_key(n).text, &states[n]));
    }
    for (size_t n = 0; n < COUNT(states); n++) {
        fetch again = {.outer = &states[COUNT(states) - 1]};

        EXPECT(LARDER_MISS, step_on(item_key(n).text, &again));
        EXPECT(LARDER_CHANGED, larder_fetch_store(cache, KEY(n), S("inner"), NULL, &again));
    }
}

TEST(only_tasks_wait_for_a_task)
{
    fetch task = {.cooperative = true}, other_task = task, thread = {0};

    cache = cache_new(MIB, NULL);
    EXPECT(LARDER_MISS, step(&task));
    EXPECT(LARDER_EXISTS, step(&other_task));
    EXPECT(LARDER_MISS, step(&thread));
    EXPECT(LARDER_EXISTS, step(&(fetch){0}));
    EXPECT(LARDER_EXISTS, step(&other_task));
    OK(store(&thread, "thread"));
    EXPECT(LARDER_EXISTS, store(&task, "task"));
}

static struct larder *caches[2];
static unsigned ring_size, *arrived;

static enum larder_status compute_leaf(void *arg, void *buf, size_t size, size_t *length)
{
    (void)arg;
    pattern_fill(buf, *length = size, 1);
    return LARDER_OK;
}

static enum larder_status fetch_in_ring(unsigned place, larder_compute_fn *compute)
{
    const struct larder_lease_options patient = {.lease_ms = 3600000};
    char value[8];

    return larder_fetch(caches[place % 2], KEY(place), value, sizeof value, NULL, compute, &place,
                        0, &patient);
}

static enum larder_status compute_from_next(void *place, void *buf, size_t size, size_t *length)
{
    __sync_fetch_and_add(arrived, 1);
    WAIT_UNTIL(__atomic_load_n(arrived, __ATOMIC_SEQ_CST) == ring_size);
    OK(fetch_in_ring((*(unsigned *)place + 1) % ring_size, compute_leaf));
    return compute_leaf(NULL, buf, size, length);
}

static void join_ring(struct larder *unused, unsigned place)
{
    (void)unused;
    OK(fetch_in_ring(place, compute_from_next));
}

TEST_EACH(workers_that_nest_keys_in_a_cycle_across_caches_finish, 3)
{
    for (size_t i = 0; i < 2; i++)
        caches[i] = cache_open(NULL, &(struct larder_options){.size = MIB});
    arrived = shared_memory(sizeof *arrived);
    ring_size = 2 + (unsigned)_i;
    workers_run(ring_size, join_ring, NULL);
    for (unsigned place = 0; place < ring_size; place++)
        OK(larder_exists(caches[place % 2], KEY(place)));
}

/* ---- Values that a caller cannot use ---- */

TEST(a_rejected_value_gives_way_to_a_lease_and_a_newer_one_does_not)
{
    fetch state = {0};

    cache = cache_new(MIB, NULL);
    options.stale_ms = 3600000;
    OK(larder_set(cache, S("k"), S("bad"), 0));
    OK(step(&state));
    larder_fetch_reject(&state);
    OK(larder_set(cache, S("k"), S("newer"), 0));
    OK(step(&state));
    ck_assert_uint_eq(item.length, 5);
    larder_fetch_reject(&state);
    EXPECT(LARDER_MISS, step(&state));
    EXPECT(LARDER_EXISTS, step(&(fetch){0}));
    OK(store(&state, "good"));
    assert_sound(cache);
}

TEST(a_caller_that_rejects_a_stale_value_waits)
{
    fetch state = {0};

    cache = cache_new(MIB, NULL);
    options.stale_ms = 3600000;
    OK(larder_set(cache, S("k"), S("bad"), 1));
    sleep_ms(2);
    EXPECT(LARDER_MISS, step(&(fetch){0}));
    OK(step(&state));
    ck_assert(item.stale);
    larder_fetch_reject(&state);
    EXPECT(LARDER_EXISTS, step(&state));
}

/* ---- Threads, children and mistakes ---- */

static enum larder_status compute_and_end_thread(void *exits, void *buf, size_t size,
                                                 size_t *length)
{
    OK(larder_set(cache, S("began"), S(""), 0));
    if (exits)
        pthread_exit(NULL);
    pause();
    return compute_leaf(NULL, buf, size, length);
}

/* The cancellation is pending throughout, so it would act in any call that let it. */
static void *fetch_until_ended(void *exits)
{
    char value[8];

    if (!exits)
        pthread_cancel(pthread_self());
    larder_fetch(cache, S("k"), value, sizeof value, NULL, compute_and_end_thread, exits, 0, NULL);
    return NULL;
}

TEST_EACH(a_thread_that_ends_in_its_callback_gives_up_the_lease, 2)
{
    pthread_t thread;
    void *result;

    cache = cache_new(MIB, NULL);
    options.lease_ms = 30; /* The thread has to wait first. */
    EXPECT(LARDER_MISS, step(&(fetch){0}));
    ck_assert_int_eq(pthread_create(&thread, NULL, fetch_until_ended, _i ? &thread : NULL), 0);
    ck_assert_int_eq(pthread_join(thread, &result), 0);
    ck_assert_ptr_eq(result, _i ? NULL : PTHREAD_CANCELED);
    OK(larder_exists(cache, S("began")));
    EXPECT(LARDER_MISS, step(&(fetch){0}));
}

static fetch parents;

static void fail_the_parents_fetch(struct larder *inherited, unsigned number)
{
    (void)number;
    larder_fetch_fail(inherited, S("k"), &parents);
}

TEST(a_forked_child_leaves_its_parents_lease_alone)
{
    cache = cache_new(MIB, NULL);
    EXPECT(LARDER_MISS, step(&parents));
    workers_run(1, fail_the_parents_fetch, cache);
    EXPECT(LARDER_EXISTS, step(&(fetch){0}));
}

TEST(a_reserve_that_is_not_zero_or_a_fetch_under_way_is_refused)
{
    fetch state = {0};

    cache = cache_new(MIB, NULL);
    EXPECT(LARDER_INVALID, step(&(fetch){.reserve[3] = 1}));
    EXPECT(LARDER_MISS, step(&state));
    EXPECT(LARDER_INVALID, step(&state));
    options.reserve[2] = 1;
    EXPECT(LARDER_INVALID, step(&(fetch){0}));
    EXPECT(LARDER_INVALID, larder_lease(cache, S("k"), NULL, 0, &options, &item));
    EXPECT(LARDER_INVALID,
           larder_fetch(cache, S("k"), NULL, 0, NULL, compute_leaf, NULL, 0, &options));
}
