/*
 * When to give up the GVL. An ordinary call keeps it: a thread that gave it up for a lookup of
 * 100 ns could wait 100 ms to get it back.
 *
 * rb_thread_call_without_gvl2() is the form that raises nothing. It leaves an interrupt pending,
 * and does not run the function if one is pending already.
 */
#include "native.h"

#include <ruby/thread.h>
#include <ruby/version.h>
#include <time.h>

/* The library's first sleeps take about a millisecond together. */
#define SLEEPS_WITH_GVL 6

static _Thread_local bool may_not_yield; /* It has no GVL to give, or is collecting garbage. */
static unsigned sleeps;                  /* Guarded by the GVL. */

struct job {
    long_fn *function;
    void *arg;
    struct call call;
    bool done;
    enum larder_status status;
    char message[1024]; /* With M:N threads, the caller may resume on another native thread. */
};

static void *run_job(void *arg)
{
    struct job *job = arg;

    may_not_yield = true;
    job->status = job->function(&job->call, job->arg);
    may_not_yield = false;
    if (job->status != LARDER_OK)
        snprintf(job->message, sizeof job->message, "%s", larder_last_error());
    job->done = true;
    return NULL;
}

void run_without_gvl(VALUE handle, VALUE key, long_fn *function, void *arg)
{
    struct job job = {.function = function, .arg = arg};

    while (!job.done) {
        rb_thread_check_ints();
        if (handle != Qundef)
            call_begin(&job.call, handle, key);
        rb_thread_call_without_gvl2(run_job, &job, RUBY_UBF_IO, NULL);
        if (handle != Qundef)
            call_end(&job.call, job.status);
    }
    if (job.status != LARDER_OK)
        raise_message(job.status, job.message);
}

void close_with_gvl(struct larder *cache)
{
    may_not_yield = true;
    larder_close(cache);
    may_not_yield = false;
}

void gvl_call_begins(void)
{
    sleeps = 0;
}

static void *pause_briefly(void *unused)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return NULL;
}

/*
 * Stopped writers, a slow transaction or a rebuild can hold up an ordinary call. Ruby cannot give
 * up the GVL from here until that call returns, so other threads get a turn before each sleep.
 */
static void let_others_run(void)
{
    if (may_not_yield || ++sleeps <= SLEEPS_WITH_GVL)
        return;
#if RUBY_API_VERSION_CODE >= 30400
    rb_thread_lock_native_thread(); /* The call must end on the native thread that began it. */
#endif
    rb_thread_call_without_gvl2(pause_briefly, NULL, NULL, NULL);
    sleeps = SLEEPS_WITH_GVL;
}

void define_gvl_hook(void)
{
    /* Ruby 3.3 has M:N threads, but no way to stay on one native thread. */
    if (RUBY_API_VERSION_CODE != 30300 || !getenv("RUBY_MN_THREADS"))
        larder_before_sleeping(let_others_run);
}
