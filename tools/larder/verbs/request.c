#include "verbs/request.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "verbs/sandbox.h"
#include "verbs/session.h"

enum { SCRATCH_KEPT = 1 << 20 };

static void free_scratch(struct request *r)
{
    free(r->value.bytes);
    r->value = (struct buffer){0};
    larder_members_free(&r->members);
}

void request_trim(struct request *r)
{
    if (r->value.size + r->members.room + r->members.capacity * sizeof *r->members.at >
        SCRATCH_KEPT)
        free_scratch(r);
}

void request_free(struct request *r)
{
    free_scratch(r);
    sandbox_free(r->sandbox);
    r->sandbox = NULL;
}

/* ---- Refusing ---- */

void refuse_for(struct request *r, enum larder_status cause, const char *error)
{
    reply_cut(r->reply, r->reply_start);
    reply_line(r->reply, REPLY_ERROR, error);
    r->cause = cause;
    longjmp(*r->refusal, 1);
}

void refuse_again(struct request *r, size_t start)
{
    char *bytes = r->reply->buffer.bytes;

    memmove(bytes + r->reply_start, bytes + start, r->reply->length - start);
    r->reply->length -= start - r->reply_start;
    longjmp(*r->refusal, 1);
}

void refuse(struct request *r, const char *format, ...)
{
    char text[REPLY_TEXT_MAX];
    va_list values;

    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    refuse_for(r, LARDER_INVALID, text);
}

void refuse_syntax(struct request *r)
{
    refuse(r, "ERR syntax error");
}

void refuse_arity(struct request *r)
{
    refuse(r, "ERR wrong number of arguments for '%s' command", r->verb->name);
}

static _Noreturn void refuse_status(struct request *r, enum larder_status status)
{
    char text[REPLY_TEXT_MAX];

    switch (status) {
    case LARDER_WRONG_TYPE:
        refuse(r, "WRONGTYPE Operation against a key holding the wrong kind of value");
    case LARDER_NOT_INTEGER:
        refuse(r, "ERR value is not an integer or out of range");
    case LARDER_OVERFLOW:
        refuse(r, "ERR increment or decrement would overflow");
    case LARDER_FULL:
        refuse_for(r, status, "OOM command not allowed when used memory > 'maxmemory'.");
    case LARDER_READ_ONLY:
        snprintf(text, sizeof text, "READONLY %s", session_database(r->session)->why_read_only);
        refuse_for(r, status, text);
    default:
        snprintf(text, sizeof text, "%s %s", status == LARDER_BUSY ? "BUSY" : "ERR",
                 larder_last_error());
        refuse_for(r, status, text);
    }
}

bool done(struct request *r, enum larder_status status)
{
    if (r->reply->overflowed)
        refuse_for(r, LARDER_TOO_BIG,
                   "ERR the reply would be longer than 1G, or than the buffers allow now; ask for "
                   "less at a time");
    if (status > LARDER_EXISTS)
        refuse_status(r, status);
    return status == LARDER_OK;
}

bool refused_by_cache(const struct request *r)
{
    return r->cause != LARDER_INVALID;
}

bool attempt(struct request *r, request_fn *run)
{
    jmp_buf here, *const outer = r->refusal;
    const size_t outer_start = r->reply_start;
    volatile bool finished = false;

    r->refusal = &here;
    r->reply_start = r->reply->length;
    if (!setjmp(here)) {
        run(r);
        finished = done(r, LARDER_OK);
    }
    r->refusal = outer;
    r->reply_start = outer_start;
    return finished;
}

/* ---- Transactions ---- */

struct transaction {
    struct request *r;
    request_fn *steps;
    size_t reply_start;
    bool refused;
};

static enum larder_status run_steps(void *arg, struct larder *view)
{
    struct transaction *it = arg;
    struct request *r = it->r;
    struct larder *cache = r->cache;

    reply_cut(r->reply, it->reply_start);
    r->cache = view;
    r->in_transaction = true;
    it->refused = !attempt(r, it->steps);
    r->in_transaction = false;
    r->cache = cache;
    return it->refused ? r->cause : LARDER_OK;
}

void atomically(struct request *r, const struct larder_member *key, request_fn *steps)
{
    struct transaction it = {r, steps, r->reply->length, false};

    if (r->in_transaction) {
        steps(r);
        return;
    }

    enum larder_status status = larder_transact(r->cache, key->bytes, key->length, run_steps, &it);
    if (it.refused && status == r->cause)
        refuse_again(r, it.reply_start);
    done(r, status);
}

bool key_holds(struct request *r, enum larder_type type, struct larder_item *item)
{
    struct larder_item own;

    item = item ? item : &own;
    *item = (struct larder_item){0};
    return done(r, larder_peek(KEY(r), NULL, 0, item)) &&
           done(r, item->type == type ? LARDER_OK : LARDER_WRONG_TYPE);
}

/* ---- Words ---- */

const char *word_text(const struct request *r, size_t n)
{
    return r->words.at[n].bytes;
}

bool word_is(const struct request *r, size_t n, const char *name)
{
    return strcasecmp(word_text(r, n), name) == 0;
}

int64_t word_integer(struct request *r, size_t n)
{
    int64_t number = 0;

    done(r, word_read_integer(&r->words.at[n], &number) ? LARDER_OK : LARDER_NOT_INTEGER);
    return number;
}

int64_t word_at_least(struct request *r, size_t n, int64_t least, const char *complaint)
{
    int64_t number;

    if (!word_read_integer(&r->words.at[n], &number) || number < least)
        refuse(r, "ERR %s", complaint);
    return number;
}

uint64_t word_count(struct request *r, size_t n)
{
    return (uint64_t)word_at_least(r, n, 0, "value is out of range, must be positive");
}

int64_t word_signed_count(struct request *r, size_t n)
{
    int64_t count = word_integer(r, n);

    if (count == INT64_MIN)
        refuse(r, "ERR value is out of range, value must between %" PRId64 " and %" PRId64,
               -INT64_MAX, INT64_MAX);
    return count;
}
