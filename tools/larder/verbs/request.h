/*
 * One command being answered. On any error, refuse() makes the error the reply and unwinds to the
 * nearest attempt(). So a verb has no error paths, and must own no memory outside the request.
 * Errors have Redis's wording, and are checked in Redis's order.
 */
#ifndef VERBS_REQUEST_H
#define VERBS_REQUEST_H

#include <setjmp.h>

#include "verbs/reply.h"
#include "verbs/words.h"

/* What a blocking pop does if it finds no members. */
enum waiting {
    WAIT_NEVER, /* It replies as if its time were up. */
    WAIT_HERE,  /* It sleeps. */
    WAIT_LATER, /* It sets `blocked` and gives no reply. The caller runs it again later. */
};

/* One thread reuses it for every command. Set the first group of fields, and zero the rest. */
struct request {
    struct session *session;
    struct words words; /* The first is the verb. The request does not own them. */
    struct reply *reply;
    enum waiting waiting;
    size_t ready_word; /* For a pop that is run again: the one key to try. Otherwise 0. */

    /* What a pop that is blocked waits for. A timeout of 0 is none. */
    bool blocked;
    enum larder_type awaited;
    uint64_t timeout_ms;

    const struct verb *verb;
    struct larder *cache; /* The selected one, or a transaction's view of one of its keys. */
    bool in_transaction;

    /* Of the nearest attempt(). */
    jmp_buf *refusal;
    size_t reply_start;
    enum larder_status cause; /* Of the last refusal. LARDER_INVALID, unless a call failed. */

    /* Scratch space, which any verb may overwrite. */
    struct larder_members members;
    struct buffer value;
    struct sandbox *sandbox;
};

/* Argument lists for library calls: word n, the words from n on, and the cache with the key. */
#define WORD(r, n) (r)->words.at[n].bytes, (r)->words.at[n].length
#define WORDS_FROM(r, n) (r)->words.at + (n), (r)->words.count - (n)
#define KEY(r) (r)->cache, WORD(r, 1)

/* Frees the scratch space if it has grown large, or else all of it. */
void request_trim(struct request *r);
void request_free(struct request *r);

typedef void request_fn(struct request *r);

/* Gives false if run() refused. Then the error has replaced whatever it had added to the reply. */
bool attempt(struct request *r, request_fn *run);

/*
 * Runs the steps as a transaction on one key, unless the request is in one already. They may run
 * again, with their reply dropped. If they refuse, so does this, and the key stays as it was.
 */
void atomically(struct request *r, const struct larder_member *key, request_fn *steps);

_Noreturn void refuse(struct request *r, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void refuse_for(struct request *r, enum larder_status cause, const char *error);

/* Passes on the error that an inner attempt() has left at that offset of the reply. */
_Noreturn void refuse_again(struct request *r, size_t start);

_Noreturn void refuse_syntax(struct request *r);
_Noreturn void refuse_arity(struct request *r);

/* Gives true for LARDER_OK, false for LARDER_MISS or LARDER_EXISTS, and refuses anything else. */
bool done(struct request *r, enum larder_status status);

/* Whether the last refusal was for the cache's state or limits, and not for the command's words. */
bool refused_by_cache(const struct request *r);

/* Whether the key exists. Refuses one of another type. `item` may be NULL. */
bool key_holds(struct request *r, enum larder_type type, struct larder_item *item);

/* A word as far as its first zero byte, and whether that is `name` in any letter case. */
const char *word_text(const struct request *r, size_t n);
bool word_is(const struct request *r, size_t n, const char *name);

int64_t word_integer(struct request *r, size_t n);
uint64_t word_count(struct request *r, size_t n);

/* An integer from `least` on. Anything else is refused with "ERR" and the complaint. */
int64_t word_at_least(struct request *r, size_t n, int64_t least, const char *complaint);

/* An integer that can be negated. */
int64_t word_signed_count(struct request *r, size_t n);

#endif
