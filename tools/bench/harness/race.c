#include "race.h"

#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "process.h"
#include "util.h"

enum { WARM_UP_LEAST = 2, WARM_UP_MOST = 30, WARM_FAULTS_A_SECOND = 200 };

/* A worker is sent a deadline, or 0 to end, and answers with its counts for the round. */
struct counts {
    uint64_t operations, page_faults, ended_ns;
};

struct worker {
    const struct job *job;
    unsigned number;
    int to_worker, to_parent;
    pid_t pid;
    pthread_t thread;
};

static void transmit(int fd, const void *message, size_t size)
{
    if (send(fd, message, size, MSG_NOSIGNAL) < 0)
        errx(FAILED, "a worker has died");
}

static void receive(int fd, void *message, size_t size)
{
    if (recv(fd, message, size, 0) <= 0)
        errx(FAILED, "a worker has died");
}

static void *work(void *arg)
{
    const struct worker *worker = arg;
    const struct job *job = worker->job;
    if (job->pinned)
        pin_to_core(worker->number);
    void *state = job->begin ? job->begin(job->arg, worker->number) : job->arg;
    for (;;) {
        uint64_t deadline;
        receive(worker->to_parent, &deadline, sizeof deadline);
        if (!deadline)
            break;
        struct counts counts = {0};
        uint64_t faults_before = page_faults();
        do
            counts.operations += job->step(state);
        while ((counts.ended_ns = now_ns()) < deadline);
        counts.page_faults = page_faults() - faults_before;
        transmit(worker->to_parent, &counts, sizeof counts);
    }
    if (job->end)
        job->end(state);
    close(worker->to_parent);
    return NULL;
}

static struct worker *start_workers(const struct job *job)
{
    struct worker *crew = allocate(job->workers, sizeof *crew);
    for (unsigned i = 0; i < job->workers; i++) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
            err(FAILED, "socketpair");
        crew[i] = (struct worker){job, i, .to_worker = ends[0], .to_parent = ends[1]};
        if (job->threads) {
            errno = pthread_create(&crew[i].thread, NULL, work, &crew[i]);
            if (errno)
                err(FAILED, "pthread_create");
            continue;
        }
        crew[i].pid = child_fork();
        if (crew[i].pid == 0) {
            work(&crew[i]);
            _exit(0);
        }
        close(crew[i].to_parent);
    }
    return crew;
}

static void stop_workers(const struct job *job, struct worker *crew)
{
    for (unsigned i = 0; i < job->workers; i++) {
        transmit(crew[i].to_worker, &(uint64_t){0}, sizeof(uint64_t));
        if (job->threads)
            pthread_join(crew[i].thread, NULL);
        else
            child_wait(crew[i].pid);
        close(crew[i].to_worker);
    }
    free(crew);
}

/* Per second, for all workers together, from the round's start until the last worker ends. */
struct rates {
    double operations, page_faults;
};

static struct rates run_round(const struct job *job, const struct worker *crew)
{
    uint64_t began = now_ns(), deadline = began + (uint64_t)(options.seconds * 1e9);
    for (unsigned i = 0; i < job->workers; i++)
        transmit(crew[i].to_worker, &deadline, sizeof deadline);

    struct counts all = {0}, one;
    for (unsigned i = 0; i < job->workers; i++) {
        receive(crew[i].to_worker, &one, sizeof one);
        all.operations += one.operations;
        all.page_faults += one.page_faults;
        all.ended_ns = MAX(all.ended_ns, one.ended_ns);
    }
    double seconds = (double)(all.ended_ns - began) / 1e9;
    return (struct rates){(double)all.operations / seconds, (double)all.page_faults / seconds};
}

/* Runs until the page faults die down: a long-lived worker has the shared pages mapped already. */
static void warm_up(const struct job *job, const struct worker *crew)
{
    for (int round = 1; round <= WARM_UP_MOST; round++)
        if (run_round(job, crew).page_faults < WARM_FAULTS_A_SECOND && round >= WARM_UP_LEAST)
            return;
}

void race_for(struct job *jobs, size_t count, size_t rounds)
{
    struct worker **crews = allocate(count, sizeof(struct worker *));
    for (size_t i = 0; i < count; i++) {
        if (!jobs[i].workers)
            jobs[i].workers = options.processes;
        crews[i] = start_workers(&jobs[i]);
    }
    for (size_t i = 0; i < count; i++)
        warm_up(&jobs[i], crews[i]);
    for (size_t round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++)
            jobs[i].rate[round] = run_round(&jobs[i], crews[i]).operations;
    for (size_t i = 0; i < count; i++)
        stop_workers(&jobs[i], crews[i]);
    free(crews);
}

void race(struct job *jobs, size_t count)
{
    race_for(jobs, count, options.rounds);
}

double job_ns(const struct job *job, size_t round)
{
    return 1e9 * job->workers / job->rate[round];
}

double job_median_rate(const struct job *job)
{
    return job->rate[median_round(job->rate)];
}

size_t median_round(const double *ratios)
{
    double sorted[ROUNDS_MAX];
    memcpy(sorted, ratios, options.rounds * sizeof *ratios);
    double median = percentile(sorted, options.rounds, 0.5);
    size_t round = 0;
    while (ratios[round] != median)
        round++;
    return round;
}
