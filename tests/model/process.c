#include "process.h"

#include <err.h>
#include <setjmp.h>
#include <string.h>

#include "intern.h"

/* Each entry of a history is CALLING, for a call under way, or RESULT and then its bytes. */
enum { CALLING = 1, RESULT };

struct history {
    word process, length;
    word bytes[158];
};

/* A point's known successors are a list. */
struct edge {
    word result;
    point to;
    uint32_t next;
};

struct node {
    struct step step;
    uint32_t edges; /* The first one, or 0. */
};

static struct interned histories = {.size = sizeof(struct history)};
static struct node *nodes; /* By point, as the histories are. */
static struct edge *edges;
static uint32_t edge_count;

/* The run under way. */
static struct {
    void (*program)(word process);
    struct history history;
    size_t at;
    struct step next;
    jmp_buf paused;
} run;

static void append(const void *bytes, size_t size)
{
    if (run.history.length + size > sizeof run.history.bytes)
        errx(2, "a history is too long: some loop must be a LOOP()");
    memcpy(run.history.bytes + run.history.length, bytes, size);
    run.at = run.history.length += size;
}

size_t history_mark(void)
{
    return run.at;
}

bool history_recall(void *result, size_t size)
{
    if (run.at == run.history.length) {
        append(&(word){CALLING}, 1);
        return false;
    }
    if (run.history.bytes[run.at++] == CALLING)
        return false;
    memcpy(result, run.history.bytes + run.at, size);
    run.at += size;
    return true;
}

void history_replace(size_t mark, const void *result, size_t size)
{
    memset(run.history.bytes + mark, 0, run.history.length - mark);
    run.history.length = mark;
    append(&(word){RESULT}, 1);
    append(result, size);
}

size_t history_enter_loop(void *variable, size_t size)
{
    size_t mark = run.at;

    if (!history_recall(variable, size))
        history_replace(mark, variable, size);
    return mark;
}

word step_take(struct step step)
{
    word result;

    if (history_recall(&result, sizeof result))
        return result;
    run.next = step;
    run.next.process = run.history.process;
    longjmp(run.paused, 1);
}

/* Runs the program through its history, to the first step that is not in it. */
static point replay(void)
{
    run.at = 0;
    if (!setjmp(run.paused)) {
        run.program(run.history.process);
        return FINISHED;
    }

    uint32_t count = histories.count;
    point at = intern(&histories, &run.history);
    if (at == count) {
        nodes = extend(nodes, at, sizeof *nodes);
        nodes[at] = (struct node){run.next, 0};
    }
    return at;
}

point process_start(void (*program)(word process), word process)
{
    run.program = program;
    run.history = (struct history){.process = process};
    if (histories.count == FINISHED)
        intern(&histories, &run.history);
    return replay();
}

const struct step *point_step(point at)
{
    return &nodes[at].step;
}

point point_after(point at, word result)
{
    for (uint32_t edge = nodes[at].edges; edge; edge = edges[edge].next)
        if (edges[edge].result == result)
            return edges[edge].to;

    /* The last entry is the step's CALLING. */
    run.history = *(const struct history *)interned_at(&histories, at);
    history_replace(run.history.length - 1, &result, sizeof result);

    point to = replay();
    edges = extend(edges, ++edge_count, sizeof *edges);
    edges[edge_count] = (struct edge){result, to, nodes[at].edges};
    nodes[at].edges = edge_count;
    return to;
}
