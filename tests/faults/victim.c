#include "faults/victim.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/workers.h"

struct trial *trial;

/* What the next victim is to do. */
static struct plan {
    struct larder *cache;
    void (*work)(struct larder *cache);
    const char *story;
    unsigned caller;
    struct fault fault;
    bool may_end; /* Before the fault strikes. */
    struct rival rival;
    struct census *census;
} plan;

void trial_begin(void)
{
    if (!trial)
        trial = shared_memory(sizeof *trial);
    memset(trial, 0, sizeof *trial);
}

unsigned census_times(const struct census *census, const char *point)
{
    for (unsigned i = 0; i < census->count; i++)
        if (strcmp(census->visits[i].point, point) == 0)
            return census->visits[i].times;
    return 0;
}

/* Compares addresses, for speed: the linker merges equal strings. */
static unsigned census_add(struct census *census, const char *point)
{
    struct visit *visit = census->visits;

    while (visit < census->visits + census->count && visit->point != point)
        visit++;
    if (visit == census->visits + census->count) {
        REQUIRE(census->count++ < COUNT(census->visits));
        visit->point = point;
    }
    return ++visit->times;
}

static bool rival_is_due(const char *point, unsigned occurrence)
{
    unsigned every = plan.rival.every ? plan.rival.every : 1;

    return plan.rival.at && occurrence % every == 0 &&
           occurrence / every <= (plan.rival.times ? plan.rival.times : 1) &&
           strcmp(point, plan.rival.at) == 0;
}

static void before_access(const char *point, uintptr_t site)
{
    unsigned occurrence = census_add(plan.census, point);

    (void)site;
    if (rival_is_due(point, occurrence)) {
        struct plan own = plan;

        world.before = NULL;
        story_run(own.cache, RIVAL, own.rival.story);
        plan = own;
        world.before = before_access;
    }
    if (occurrence == plan.fault.occurrence && strcmp(point, plan.fault.point) == 0) {
        raise(plan.fault.signal);
        plan.rival.at = NULL;
    }
}

static pid_t start(void);

static void run_word(struct larder *cache, unsigned caller, const char *word)
{
    static pid_t stopped;
    char name[32], mark, point[32], occurrence[8] = "1";
    int parts = sscanf(word, "%31[a-z_]%c%31[a-z_]:%7[0-9]", name, &mark, point, occurrence);

    if (strcmp(name, "resume") == 0) {
        if (stopped)
            victim_resume(stopped);
        history_death(&trial->history, FORERUNNER);
    } else if (parts < 3 || mark == ' ') {
        history_call(&trial->history, cache, caller, operation_named(word), 0);
    } else {
        int signal = mark == '!' ? SIGSTOP : SIGKILL;

        plan = (struct plan){cache, .story = name, .caller = FORERUNNER, .may_end = caller == RIVAL,
                             .fault = {point, (unsigned)strtoul(occurrence, NULL, 10), signal}};

        pid_t forerunner = start();
        if (signal == SIGSTOP)
            stopped = forerunner;
        else
            history_death(&trial->history, FORERUNNER);
    }
}

/* Returns the last word. */
static const char *run_all_but_last(struct larder *cache, unsigned caller, const char *story)
{
    for (const char *space; (space = strchr(story, ' ')); story = space + 1)
        run_word(cache, caller, story);
    return story;
}

void story_run(struct larder *cache, unsigned caller, const char *story)
{
    if (story && *story)
        run_word(cache, caller, run_all_but_last(cache, caller, story));
}

static void live(struct larder *cache, unsigned unused)
{
    static struct census private_census;
    struct plan own = plan;
    const char *last = NULL;

    (void)unused;
    world.cpu = 1;
    world.seed += UINT64_C(1) << 28;
    if (own.story)
        last = run_all_but_last(cache, own.caller, own.story);
    plan = own;
    plan.census = plan.caller == VICTIM ? &trial->census : &private_census;
    memset(plan.census, 0, sizeof *plan.census);
    world.before = before_access;
    if (last)
        run_word(cache, own.caller, last);
    else
        own.work(cache);
}

static pid_t start(void)
{
    pid_t victim = worker_start(live, plan.cache, 0);
    siginfo_t end;

    if (!plan.fault.signal) {
        worker_wait(victim);
        return victim;
    }
    REQUIRE(waitid(P_PID, (id_t)victim, &end, WEXITED | WSTOPPED | WNOWAIT) == 0);
    if (end.si_code == CLD_EXITED || end.si_status != plan.fault.signal) {
        worker_wait(victim);
        if (plan.may_end)
            return 0;
        ck_abort_msg("the victim did not reach %s %u", plan.fault.point, plan.fault.occurrence);
    }
    if (plan.fault.signal == SIGKILL)
        worker_kill(victim);
    return victim;
}

pid_t victim_run(struct larder *cache, unsigned caller, const char *story, struct fault fault,
                 struct rival rival)
{
    plan = (struct plan){cache, .story = story, .caller = caller, .fault = fault, .rival = rival};

    pid_t victim = start();
    if (fault.signal != SIGSTOP)
        history_death(&trial->history, caller);
    return victim;
}

void victim_resume(pid_t victim)
{
    REQUIRE(kill(victim, SIGCONT) == 0);
    worker_wait(victim);
}

pid_t victim_call(struct larder *cache, void (*work)(struct larder *cache), struct fault fault)
{
    plan = (struct plan){cache, work, .caller = FORERUNNER, .fault = fault};
    return start();
}
