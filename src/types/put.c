/* Writing strings. */
#include <inttypes.h>
#include <stdlib.h>

#include "types/chain.h"
#include "types/lease.h"
#include "types/priority.h"
#include "types/string.h"

static enum larder_status check_length(const struct arena *arena, uint64_t length)
{
    if (caa_likely(length <= VALUE_ALWAYS_FITS))
        return LARDER_OK;

    uint64_t most = log_value_max(arena);
    if (length <= most)
        return LARDER_OK;
    return fail(LARDER_TOO_BIG, "a value of %" PRIu64 " bytes is over the limit of %" PRIu64 ", %s",
                length, most,
                most < LARDER_VALUE_MAX ? "a quarter of the cache; split it, or raise the size"
                                        : "which is the same in any cache; split it");
}

static enum larder_status check_condition(const struct write *write, bool live,
                                          const struct larder_put_options *options)
{
    bool has_token = write->occupied && options->token &&
                     write->found.record.field[FIELD_TOKEN] == options->token;

    switch (options->when) {
    case LARDER_ALWAYS:
        return LARDER_OK;
    case LARDER_IF_ABSENT:
        return live ? LARDER_EXISTS : LARDER_OK;
    case LARDER_IF_PRESENT:
        return live ? LARDER_OK : LARDER_MISS;
    case LARDER_IF_UNCHANGED:
        return !live ? LARDER_MISS : has_token ? LARDER_OK : LARDER_CHANGED;
    case LARDER_IF_LEASED:
        return write->occupied && lease_admits(&write->found.record, options->token)
                   ? LARDER_OK
                   : LARDER_CHANGED;
    }
    return fail(LARDER_INVALID, "%d is no condition for a write; use an enum larder_when",
                (int)options->when);
}

struct put {
    const struct larder_put_options *options;
    struct record *draft;
    uint64_t deadline;
    struct chain *chain; /* NULL if the value is in the draft. */
    const void *value;
    size_t length;
    const struct old_value *old; /* NULL unless it is a swap. */
};

static enum larder_status copy_old(struct write *write, bool live, const struct old_value *old)
{
    *old->buffer.item = (struct larder_item){0};

    enum larder_status status = live ? string_copy_found(write, &old->buffer) : LARDER_OK;
    *old->found = live && status == LARDER_OK;
    return status;
}

/* Is the draft no longer than the live record that it replaces? */
static bool takes_no_more(const struct write *write, const struct put *put)
{
    struct record draft = *put->draft;

    draft.key_len = write->key.length;
    return !put->chain && record_measure(&draft) <= write->found.record.size;
}

/* The condition is checked before any chunk is made, so that a failed add evicts nothing. */
static enum larder_status put(struct write *write, struct put *put)
{
    write->eviction = put->options->eviction;

    bool live = store_look(write);
    enum larder_status status = put->old ? copy_old(write, live, put->old) : LARDER_OK;

    if (status == LARDER_OK)
        status = check_condition(write, live, put->options);
    if (status != LARDER_OK)
        return status;
    write->origin = put->options->when == LARDER_ALWAYS      ? ORIGIN_SET
                    : put->options->when == LARDER_IF_LEASED ? ORIGIN_COPY
                                                             : ORIGIN_ORIGINAL;
    put->draft->field[FIELD_DEADLINE] =
        live && put->options->keep_ttl ? write->found.record.field[FIELD_DEADLINE] : put->deadline;
    write->shrinks = !write_may_evict(write) && live && takes_no_more(write, put);
    if (put->chain && !chunks_pending(write)) {
        chain_begin(put->chain, write, put->draft->field[FIELD_DEADLINE], put->length);
        status = chain_end(put->chain, put->value, put->length, put->draft);
        if (status != LARDER_OK) {
            chunks_abandon(write);
            return status;
        }
    }
    return write_put(write, put->draft);
}

static enum larder_status put_declared(struct arena *arena, const struct key *key, struct put *job)
{
    struct write write;

    return RUN_BIG_WRITE(&write, arena, key, job->chain ? job->length : 0, put(&write, job));
}

static bool may_pack_whole(const struct arena *arena, size_t length)
{
    return body_worth_packing(arena, length) && length < 16 * body_max(arena);
}

/* Gives a plain draft a compressed body. Returns false unless it all fits one record. */
static bool pack_whole(const struct arena *arena, struct record *draft, unsigned char *body)
{
    size_t taken = draft->body_len, size = body_pack(draft->body, &taken, body, body_max(arena));

    if (!size || taken != draft->body_len)
        return false;
    draft->options = OPTION_COMPRESSED;
    draft->body = body;
    draft->body_len = size;
    return true;
}

/*
 * Stores the value in one compressed record. AGAIN means that it does not shrink enough for that.
 * Not inlined, so that this buffer is off the stack when a chain is written.
 */
static __attribute__((noinline)) enum larder_status
put_packed(struct arena *arena, const struct key *key, struct put job)
{
    unsigned char body[PACKED_MAX];
    struct record draft = *job.draft;

    if (!pack_whole(arena, &draft, body))
        return AGAIN;
    job.draft = &draft;
    job.chain = NULL;
    return put_declared(arena, key, &job);
}

static enum larder_status put_value(struct arena *arena, const struct key *key, const void *value,
                                    size_t length, const struct larder_put_options *options,
                                    uint64_t deadline, const struct old_value *old)
{
    struct chain chain;
    struct record draft = {.flags = options->flags,
                           .body = value,
                           .body_len = length,
                           .field[FIELD_NOTE] = options->note};
    struct put job = {
        options, &draft, deadline, length > body_max(arena) && !key->overlay ? &chain : NULL,
        value,   length, old};
    enum larder_status status = check_length(arena, length);

    if (status != LARDER_OK)
        return status;
    if (!key->overlay && may_pack_whole(arena, length) &&
        (status = put_packed(arena, key, job)) != AGAIN)
        return status;
    return put_declared(arena, key, &job);
}

enum larder_status string_put_until(struct arena *arena, const struct key *key, const void *value,
                                    size_t length, const struct larder_put_options *options,
                                    uint64_t deadline)
{
    return put_value(arena, key, value, length, options, deadline, NULL);
}

enum larder_status string_swap(struct arena *arena, const struct key *key, const void *value,
                               size_t length, const struct larder_put_options *options,
                               const struct old_value *old)
{
    return put_value(arena, key, value, length, options, clock_deadline(options->ttl_ms), old);
}

/* LARDER_MISS means that it does not shrink enough. Not inlined, as put_packed() is not. */
static __attribute__((noinline)) enum larder_status write_packed(struct write *write,
                                                                 struct record draft)
{
    unsigned char body[PACKED_MAX];

    return pack_whole(write->arena, &draft, body) ? write_put(write, &draft) : LARDER_MISS;
}

enum larder_status string_write(struct write *write, struct record *draft)
{
    size_t length = draft->body_len;
    enum larder_status status;
    struct chain chain;

    if (!record_is_plain(draft))
        return write_put(write, draft);
    if (may_pack_whole(write->arena, length) &&
        (status = write_packed(write, *draft)) != LARDER_MISS)
        return status;
    if (length <= body_max(write->arena))
        return write_put(write, draft);
    chain_begin(&chain, write, draft->field[FIELD_DEADLINE], length);
    status = chain_end(&chain, draft->body, length, draft);
    if (status == LARDER_OK)
        status = write_put(write, draft);
    chunks_abandon(write);
    return status;
}

/* In a transaction, the result is a plain record of any length. */
static enum larder_status append_privately(struct write *write, struct record draft, size_t length,
                                           const void *more, size_t more_length)
{
    struct larder_item old;
    const struct buffer joined = {malloc(length + 1), length, &old};

    if (!joined.bytes)
        return fail(LARDER_NO_MEMORY, "the heap has no room for the transaction's value");

    enum larder_status status =
        string_copy(write->arena, &write->found, &(struct reader){0}, &joined);
    if (status == LARDER_OK) {
        copy_part((char *)joined.bytes + old.length, more, 0, more_length);
        draft.options = 0;
        draft.body = joined.bytes;
        draft.body_len = (uint32_t)length;
        status = write_put(write, &draft);
    }
    free(joined.bytes);
    return status;
}

/* For a plain result that fits one record. Not inlined, to keep its buffer off a chain's stack. */
static __attribute__((noinline)) enum larder_status
append_short(struct write *write, struct record draft, const void *more, size_t more_length)
{
    unsigned char body[PACKED_MAX];

    shared_read(body, draft.body, draft.body_len);
    copy_part(body + draft.body_len, more, 0, more_length);
    draft.body = body;
    draft.body_len += more_length;
    return write_put(write, &draft);
}

static enum larder_status append(struct write *write, struct priority *priority, const void *more,
                                 size_t more_length, size_t *length)
{
    struct record draft = {0};
    struct larder_item old;
    char text[DIGITS_MAX];

    if (store_look(write)) {
        enum larder_status turn = priority_heed(priority, write);

        if (turn != LARDER_OK)
            return turn;
        store_freeze(write);
        draft = write->found.record;
    }
    if (draft.kind != LARDER_STRING)
        return fail_wrong_type("a string");
    if (record_is_stub(&draft))
        return ON_DISK;

    bool in_log = draft.size && !record_is_cell(&draft);
    body_as_text(&draft, text);
    item_describe(&draft, &old);
    *length = old.length + more_length;
    draft.field[FIELD_TOKEN] = draft.field[FIELD_PRIORITY] = 0;

    enum larder_status status =
        check_length(write->arena, *length < more_length ? SIZE_MAX : *length);
    if (status != LARDER_OK)
        return status;
    if (write->key.overlay)
        return append_privately(write, draft, *length, more, more_length);
    if (record_is_plain(&draft) && *length <= body_max(write->arena))
        return append_short(write, draft, more, more_length);
    status = chain_append(write, draft, in_log, more, more_length, *length);
    /* An append that rewrites much would otherwise lose to every short one. */
    if (status == AGAIN)
        priority_note_loss(priority);
    return status;
}

enum larder_status string_append(struct arena *arena, const struct key *key, const void *more,
                                 size_t more_length, size_t *length)
{
    struct priority priority = {0};
    struct write write;
    enum larder_status status = check_length(arena, more_length);

    if (status != LARDER_OK)
        return status;
    return RUN_WRITE(&write, arena, key, append(&write, &priority, more, more_length, length));
}
