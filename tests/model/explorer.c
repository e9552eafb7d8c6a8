/*
 * A process that is stopped for ever is one that is not chosen again, so every state stands for
 * those cases too. What remains to be shown is that each process finishes alone from any state:
 * that following only its steps never leads round a cycle.
 */
#include "explorer.h"

#include <stdlib.h>
#include <string.h>

#include "intern.h"
#include "steps.h"

#define MOVES (PROCESSES + EVENTS) /* A move is a process's number, or PROCESSES plus an event. */
#define UNINTERRUPTED_MAX 10000
#define NO_STATE UINT32_MAX

struct state {
    uint32_t world;
    point at[PROCESSES];
};

struct links {
    uint32_t parent;
    uint32_t after[PROCESSES]; /* The state after each process's step, or NO_STATE. */
};

static const struct scenario *scenario;
static struct interned worlds = {.size = sizeof(struct world)};
static struct interned states = {.size = sizeof(struct state)};
static struct links *links; /* By state. */
static uint32_t faulty;
static FILE *trace; /* If not NULL, each step is printed. */

static void play_role(word process)
{
    word number = 0;

    LOOP(number)
    {
        const struct call *call = &scenario->roles[process].calls[number];

        if (number++ == CALLS || !call->function)
            return;
        own_lane = process;
        call_begin(call->key);
        call->function(call->key, call->argument);
        call_end();
    }
}

static struct state state_at(uint32_t number)
{
    return *(const struct state *)interned_at(&states, number);
}

static const struct world *world_of(struct state state)
{
    return interned_at(&worlds, state.world);
}

static bool follows_at_once(const struct world *world, const struct step *step)
{
    if (step->visibility == PINNING && ((const word *)world)[step->at] == step->value)
        return true;
    return step->visibility == PRIVATE ||
           (step->visibility != OPENING && scenario->roles[step->process].whole);
}

static point take_steps(struct world *world, point at)
{
    unsigned taken = 0;

    do {
        const struct step *step = point_step(at);
        word result = step->effect(world, step);

        if (trace)
            fprintf(trace, "  process %u  %-22s word %3u  %02x > %02x  gives %02x\n", step->process,
                    step->function, step->at, step->seen, step->value, result);
        world_fail_if(world, ++taken > UNINTERRUPTED_MAX, BLOCKED);
        at = point_after(at, result);
    } while (at != FINISHED && !world->fault && follows_at_once(world, point_step(at)));
    return at;
}

static bool is_possible(struct state state, unsigned move)
{
    return move < PROCESSES ? state.at[move] != FINISHED
                            : event_is_possible(world_of(state), move - PROCESSES);
}

static struct state make_move(struct state state, unsigned move)
{
    struct world world = *world_of(state);
    bool finished = true;

    if (move < PROCESSES)
        state.at[move] = take_steps(&world, state.at[move]);
    else
        event_happen(&world, move - PROCESSES);
    if (trace && move >= PROCESSES)
        fprintf(trace, "  event %u    %s\n", move - PROCESSES, event_name(move - PROCESSES));
    for (unsigned process = 0; process < PROCESSES; process++) {
        if (world.killed >> process & 1)
            state.at[process] = FINISHED;
        finished &= state.at[process] == FINISHED;
    }
    if (finished)
        world_check_end(&world);
    if (memcmp(&world, world_of(state), sizeof world) == 0)
        return state;

    uint32_t known = worlds.count;
    state.world = intern(&worlds, &world);
    if (state.world == known) {
        world_check(&world);
        state.world = intern(&worlds, &world);
    }
    return state;
}

static uint32_t add_state(struct state state, uint32_t parent)
{
    uint32_t count = states.count, number = intern(&states, &state);

    if (number == count) {
        links = extend(links, number, sizeof *links);
        memset(&links[number], 0xff, sizeof *links);
        links[number].parent = parent;
    }
    return number;
}

static enum fault visit_all(void)
{
    for (uint32_t number = 0; number < states.count; number++) {
        struct state state = state_at(number);

        for (unsigned move = 0; move < MOVES; move++) {
            if (!is_possible(state, move))
                continue;

            struct state next = make_move(state, move);
            faulty = add_state(next, number);
            if (world_of(next)->fault)
                return world_of(next)->fault;
            if (move < PROCESSES)
                links[number].after[move] = faulty;
        }
    }
    return NO_FAULT;
}

/* Each walk marks its states with its start, and ends at the first that is marked already. */
static bool finishes_alone(unsigned process)
{
    uint32_t *marks = calloc(states.count, sizeof *marks);
    bool finishes = marks;

    for (uint32_t start = 0; finishes && start < states.count; start++) {
        for (faulty = start; faulty != NO_STATE && !marks[faulty];
             faulty = links[faulty].after[process])
            marks[faulty] = start + 1;
        finishes = faulty == NO_STATE || marks[faulty] != start + 1;
    }
    free(marks);
    return finishes;
}

static word latest_generation(void)
{
    word latest = 0;

    for (uint32_t number = 0; number < worlds.count; number++) {
        word shape = ((const struct world *)interned_at(&worlds, number))->shape;

        latest = shape > latest ? shape : latest;
    }
    return generation_of(latest);
}

struct outcome explore(const struct scenario *chosen)
{
    struct world world;
    struct state first;

    scenario = chosen;
    setting = scenario->setting;
    world_start(&world);
    first.world = intern(&worlds, &world);
    for (word process = 0; process < PROCESSES; process++)
        first.at[process] = process_start(play_role, process);
    add_state(first, NO_STATE);

    enum fault fault = visit_all();
    for (unsigned process = 0; !fault && process < PROCESSES; process++)
        if (!finishes_alone(process))
            fault = BLOCKED;
    return (struct outcome){fault, states.count, latest_generation()};
}

/* A world is checked only when it is new, so the last move does not give its fault again. */
static bool leads_to(struct state from, unsigned move, struct state to, bool last)
{
    if (!is_possible(from, move))
        return false;

    struct state next = make_move(from, move);
    return memcmp(next.at, to.at, sizeof to.at) == 0 && (last || next.world == to.world);
}

static void print_path(FILE *to, uint32_t number)
{
    if (links[number].parent == NO_STATE)
        return;
    print_path(to, links[number].parent);

    struct state from = state_at(links[number].parent);
    unsigned move = 0;
    while (!leads_to(from, move, state_at(number), number == faulty))
        move++;
    trace = to;
    make_move(from, move);
    trace = NULL;
}

void explore_print_trace(FILE *to)
{
    print_path(to, faulty);
}

const char *fault_text(enum fault fault)
{
#define AS_TEXT(name, text) text,
    static const char *const texts[] = {FAULTS(AS_TEXT)};

    return texts[fault];
}
