/*
 * A race needs one actor held at one place while another does much, or a few quick exchanges. So
 * the length of a time slice is drawn from a wide range, and some last to the actor's end.
 *
 * Most accesses are those of a few long loops. The nth access from one place in the code counts
 * toward the slice one time in n, so that the rare places get their share of the switches.
 */
#include "orders/scheduler.h"

#include <limits.h>
#include <ucontext.h>

#include "rig/world.h"
#include "support/harness.h"

#define STACK_BYTES (512 * 1024)
#define SITES 1021
#define ACCESSES_MAX 100000000 /* In one play. Only a livelock gets there. */

static struct actor {
    ucontext_t context;
    struct locals locals;
    bool finished;
    unsigned visits[SITES];
    char stack[STACK_BYTES];
} actors[ACTORS_MAX];

static struct {
    const struct play *play;
    ucontext_t context;
    unsigned running, slice, accesses;
} director;

static void leave_stage(void)
{
    swapcontext(&actors[director.running].context, &director.context);
}

static void before_access(const char *point, uintptr_t site)
{
    unsigned visits = ++actors[director.running].visits[site % SITES];

    (void)point;
    if (++director.accesses > ACCESSES_MAX)
        ck_abort_msg("the actors make no progress");
    if (world_below(visits) == 0 && --director.slice == 0)
        leave_stage();
}

void scheduler_pause(void)
{
    memset(actors[director.running].visits, 0, sizeof actors->visits);
    if (world_below(3) == 0)
        leave_stage();
}

static void perform(void)
{
    director.play->act(director.running);
    actors[director.running].finished = true;
}

static void cast(struct actor *actor)
{
    getcontext(&actor->context);
    actor->context.uc_stack = (stack_t){.ss_sp = actor->stack, .ss_size = sizeof actor->stack};
    actor->context.uc_link = &director.context;
    makecontext(&actor->context, perform, 0);
    actor->finished = false;
    memset(actor->visits, 0, sizeof actor->visits);
    locals_save(&actor->locals);
}

/* Another actor than the last, if one is left. */
static bool choose_actor(void)
{
    unsigned count = director.play->actors, last = director.running;
    unsigned first = last + 1 + (unsigned)world_below(count - 1);

    for (unsigned tried = 0; tried < 2 * count; tried++) {
        director.running = (first + tried) % count;
        if (!actors[director.running].finished && (director.running != last || tried >= count))
            return true;
    }
    return false;
}

static void run_slice(unsigned longest)
{
    struct actor *actor = &actors[director.running];

    director.slice =
        world_below(5) ? 1 + (unsigned)world_below(2U << world_below(longest)) : UINT_MAX;
    locals_load(&actor->locals);
    world.cpu = (int)director.running;
    world.before = before_access;
    world.yield = leave_stage;
    swapcontext(&director.context, &actor->context);
    world.before = NULL;
    world.yield = NULL;
    locals_save(&actor->locals);
}

void scheduler_run(const struct play *play)
{
    unsigned longest = 4 + (unsigned)world_below(6);
    bool mortal = play->die, interlude = play->interlude;

    director.play = play;
    director.accesses = 0;
    director.running = (unsigned)world_below(play->actors);
    for (unsigned i = 0; i < play->actors; i++)
        cast(&actors[i]);
    while (choose_actor()) {
        run_slice(longest);
        if (interlude && !actors[director.running].finished && world_below(3) == 0) {
            interlude = false;
            play->interlude();
        }
        if (mortal && !actors[director.running].finished && world_below(4) == 0) {
            actors[director.running].finished = true;
            mortal = false;
            play->die(director.running);
        }
    }
}
