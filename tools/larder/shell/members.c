#include "shell/members.h"

void reply_member(struct reply *reply, const struct larder_member *member, unsigned with)
{
    if (with & WITH_NAMES)
        reply_bytes(reply, member->bytes, member->length);
    if (with & WITH_VALUES)
        reply_bytes(reply, member->value, member->value_len);
    if (with & WITH_SCORES)
        reply_score(reply, member->score);
}

void answer_members(struct request *r, enum larder_status status, unsigned with)
{
    if (!done(r, status)) {
        reply_nil(&r->reply);
        return;
    }
    r->reply.shape = REPLY_ARRAY;
    for (size_t i = 0; i < r->members.count; i++)
        reply_member(&r->reply, &r->members.at[i], with);
}

void answer_member(struct request *r, enum larder_status status)
{
    if (done(r, status) && r->members.count)
        reply_member(&r->reply, r->members.at, WITH_NAMES);
    else
        reply_nil(&r->reply);
}

void answer_as_counted(struct request *r, enum larder_status status)
{
    if (r->words.count == 3)
        answer_members(r, status, WITH_NAMES);
    else
        answer_member(r, status);
}

void run_pop(struct request *r)
{
    answer_as_counted(r, r->verb->pop(KEY(r), optional_count(r), &r->members));
}

void run_length(struct request *r)
{
    uint64_t length = 0;

    done(r, r->verb->length(KEY(r), &length));
    reply_count(&r->reply, length);
}

void run_change(struct request *r)
{
    uint64_t count = 0;

    done(r, r->verb->change(KEY(r), WORDS_FROM(r, 2), &count));
    reply_count(&r->reply, count);
}

void run_has(struct request *r)
{
    reply_count(&r->reply, done(r, r->verb->has(KEY(r), WORD(r, 2))));
}

uint64_t optional_count(struct request *r)
{
    if (r->words.count > 3)
        refuse_syntax(r);
    return r->words.count == 3 ? word_count(r, 2) : 1;
}

struct larder_member *scratch_members(struct request *r, size_t count)
{
    buffer_reserve(&r->value, count * sizeof(struct larder_member));
    return (struct larder_member *)r->value.bytes;
}
