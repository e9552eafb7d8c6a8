/*
 * One command being answered. On any error, refuse() makes the error the reply and unwinds to
 * verb_answer(). So a verb has no error paths, and must own no memory outside the request. Errors
 * have Redis's wording, and are checked in Redis's order.
 */
#ifndef SHELL_REQUEST_H
#define SHELL_REQUEST_H

#include <setjmp.h>

#include "shell/reply.h"
#include "shell/words.h"

/* Reused for every command of a session. Set the first two fields, and zero the rest. */
struct request {
    struct larder *cache;
    const char *why_read_only; /* NULL if the handle may write. */
    struct words words;        /* The first is the verb. */
    const struct verb *verb;
    struct reply reply;
    struct larder_members members;
    struct buffer value;
    jmp_buf refusal;
};

/* Argument lists for library calls: word n, the words from n on, and the cache with the key. */
#define WORD(r, n) (r)->words.at[n].bytes, (r)->words.at[n].length
#define WORDS_FROM(r, n) (r)->words.at + (n), (r)->words.count - (n)
#define KEY(r) (r)->cache, WORD(r, 1)

/* Leaves the cache open. */
void request_free(struct request *r);

_Noreturn void refuse(struct request *r, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void refuse_syntax(struct request *r);
_Noreturn void refuse_arity(struct request *r);

/* Gives true for LARDER_OK, false for LARDER_MISS or LARDER_EXISTS, and refuses anything else. */
bool done(struct request *r, enum larder_status status);

/* Whether the key exists. Refuses one of another type. */
bool key_holds(struct request *r, enum larder_type type);

/* A word as far as its first zero byte, and whether that is `name` in any letter case. */
const char *word_text(const struct request *r, size_t n);
bool word_is(const struct request *r, size_t n, const char *name);

int64_t word_integer(struct request *r, size_t n);
uint64_t word_count(struct request *r, size_t n);
double word_score(struct request *r, size_t n);

/* Bounds such as 1.5, (1.5 and -inf. */
struct larder_scores word_scores(struct request *r, size_t min, size_t max);

/* A lifetime in milliseconds, which may be 0 or less, from a word in units of unit_ms. */
int64_t word_lifetime(struct request *r, size_t n, int64_t unit_ms);
_Noreturn void refuse_lifetime(struct request *r);

#endif
