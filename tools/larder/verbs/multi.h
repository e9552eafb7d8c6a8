/* MULTI, EXEC and WATCH. */
#ifndef VERBS_MULTI_H
#define VERBS_MULTI_H

#include "verbs/verbs.h"

enum { MULTI_BYTES_MAX = 1 << 30 };

/* A command with a copy of its words, whose bytes follow them. */
struct queued {
    const struct verb *verb;
    unsigned database;
    size_t count;
    struct larder_member words[];
};

/* Starts zeroed. */
struct multi {
    bool open;
    bool spoiled;      /* A command could not be queued. */
    unsigned database; /* The one that will be selected after the commands so far. */
    unsigned flags;    /* Of all those commands together. */

    /* EXEC leaves these as they are, so that another thread can read them while it runs. */
    struct buffer queue; /* Pointers to struct queued. */
    size_t count, bytes;

    struct watch {
        struct larder_member key; /* Its bytes are on the heap, or NULL if nothing is watched. */
        unsigned database;
        uint64_t mark;
    } watch;

    struct execution *execution; /* Only while EXEC runs. */
};

static inline struct queued *multi_at(const struct multi *multi, size_t index)
{
    return ((struct queued **)multi->queue.bytes)[index];
}

static inline struct words queued_words(struct queued *queued)
{
    return (struct words){.at = queued->words, .count = queued->count};
}

/* Queues the request's command, and replies. */
void multi_queue(struct request *r);

/* Frees the queue, unless MULTI is still open. */
void multi_trim(struct multi *multi);

/* Ends MULTI and WATCH, and frees everything. */
void multi_discard(struct multi *multi);

/* Runs the queue, and replies (exec.c). */
void multi_execute(struct request *r);

/* Whether a command names two keys that differ. */
bool names_several_keys(const struct verb *verb, const struct words *words);

#endif
