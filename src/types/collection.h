/*
 * What the four collection types share. A call makes attempts, each on one version of the key,
 * until one is not disturbed by another process. The body of the key's record is one of these:
 *
 *   small       | a leaf |
 *   large       | struct descriptor |
 *   large list  | struct descriptor | a leaf for its left end | a leaf for its right end |
 *
 *               hashed tree, root[0]         ordered tree, root[1]
 *   hash, set   the members                  -
 *   sorted set  each member's score          the members by score; when small, the only leaf
 *   list        the blobs, by ticket         the elements between the ends
 *
 * A small collection becomes large when its leaf is full or it needs a blob, and then stays large.
 */
#ifndef TYPES_COLLECTION_H
#define TYPES_COLLECTION_H

#include "tree/node_cache.h"
#include "tree/tree.h"
#include "types/item.h"
#include "types/members.h"
#include "types/priority.h"

#define SCAN_BYTES (1 << 20) /* A step of a scan ends once it has copied so many. */
#define STOCK 12             /* Nodes on the stack: enough that most calls need no heap. */

/*
 * LOOK reads with no side effects. SHRINK is a write that only removes, so it may use the reserve.
 */
enum access { ACCESS_LOOK, ACCESS_READ, ACCESS_WRITE, ACCESS_SHRINK };

/* What a public call asks for. `given` is the `count` members that the caller passed in. */
struct job {
    enum larder_type type;
    enum access access;
    const struct larder_member *given;
    size_t count;
    struct larder_members *members; /* For the results, or NULL. Cleared before each attempt. */
};

enum side { LEFT, RIGHT };

struct collection {
    const struct job *job;
    struct arena *arena;
    const struct key *key;
    enum larder_status status;
    unsigned losses; /* Attempts that had to be repeated. */
    uint64_t wasted; /* Chunks that those attempts fetched. */
    struct reader_pin reader_pin;
    struct node_cache node_cache;
    struct priority priority;

    /* The rest is the state of the present attempt. */
    bool exists, ends_changed, emptied;
    uint64_t answer; /* The call's numeric result: a count, length, rank or cursor. */

    /* In a transaction, these last from one step to the next. */
    struct node *end[2]; /* A list's two ends, by enum side. */
    bool small;
    bool drafted; /* An earlier step has changed it. */
    struct descriptor descriptor;
    struct tree hashed, ordered;
    struct txn txn;
    struct write write; /* A reader uses only `found`. */
    struct node stock[STOCK];
};

/* Evaluates `attempt` until it need not be repeated, and leaves the outcome in it->status. */
#define COLLECTION_DO(it, arena, key, job, attempt)                                                \
    for (collection_begin(it, arena, key, job); collection_open(it);)                              \
    collection_close(it, attempt)

void collection_begin(struct collection *it, struct arena *arena, const struct key *key,
                      const struct job *job);

/* Starts an attempt. If the call is over, releases everything and returns false. */
bool collection_open(struct collection *it);

/* Publishes what the attempt changed, if it gave LARDER_OK. */
void collection_close(struct collection *it, enum larder_status status);

/* Sets up the trees from a record, or NULL for an absent key. The caller then calls txn_end(). */
void collection_unpack(struct collection *it, struct arena *arena, enum larder_type type,
                       const struct record *record);

/* ---- Saving a large collection's drafts, once `txn` has a write ---- */

#define HEAD_BODY_MAX (sizeof(struct descriptor) + 2 * NODE_MAX)

uint64_t collection_unsaved_bytes(const struct collection *it);

/* Fails `txn` if the collection would grow past the limit on a value. Returns the unsaved bytes. */
uint64_t collection_admit(struct collection *it, bool shrinks);

/* Writes the chunks, fills in the head's body, and gives its length. */
size_t collection_save(struct collection *it, unsigned char *body);

/* ---- For the types ---- */

static inline enum style ordered_style(enum larder_type type)
{
    return type == LARDER_LIST ? STYLE_LISTED : STYLE_SCORED;
}

static inline unsigned end_count(const struct collection *it, enum side side)
{
    return it->end[side] ? it->end[side]->header.count : 0;
}

static inline uint64_t collection_length(const struct collection *it)
{
    if (it->emptied)
        return 0;
    if (it->job->type == LARDER_HASH || it->job->type == LARDER_SET)
        return it->hashed.count;
    return end_count(it, LEFT) + it->ordered.count + end_count(it, RIGHT);
}

/* Has the present attempt, or the last one, changed anything? */
static inline bool collection_changed(const struct collection *it)
{
    return it->hashed.changed || it->ordered.changed || it->ends_changed || it->emptied;
}

static inline enum larder_status collection_answer(struct collection *it, uint64_t answer)
{
    it->answer = answer;
    return LARDER_OK;
}

/* Copies a text to a caller's buffer, and sets it->answer to its length. */
enum larder_status collection_copy(struct collection *it, const struct text *text, void *buf,
                                   size_t size);

/* `count` consecutive members, from the rank `first` on. */
struct run {
    uint64_t first, count;
};

/* The members from start to stop inclusive. Negative indexes count from the end, as in Redis. */
struct run collection_run(const struct collection *it, int64_t start, int64_t stop);

/* Up to `count` members at one end. */
struct run collection_end_run(const struct collection *it, enum side side, uint64_t count);

#endif
