#include "verbs/members.h"

void reply_member(struct reply *reply, const struct larder_member *member, unsigned with)
{
    if (with & NESTED)
        reply_begin(reply, REPLY_ARRAY, 2);
    if (with & WITH_NAMES)
        reply_bytes(reply, member->bytes, member->length);
    if (with & WITH_VALUES)
        reply_bytes(reply, member->value, member->value_len);
    if (with & WITH_SCORES)
        (with & SCORES_AS_TEXT ? reply_score_text : reply_score)(reply, member->score);
}

void answer_members(struct request *r, enum larder_status status, unsigned with)
{
    bool paired = with & WITH_NAMES && with & (WITH_VALUES | WITH_SCORES);
    size_t count = r->members.count;

    if (!done(r, status)) {
        reply_nil_array(r->reply);
        return;
    }
    if (paired && with & NESTED_IN_RESP3 && r->reply->resp3)
        with |= NESTED;
    if (with & (AS_MAP | AS_SET))
        reply_begin(r->reply, with & AS_MAP ? REPLY_MAP : REPLY_SET, count);
    else
        reply_begin(r->reply, REPLY_ARRAY, paired && !(with & NESTED) ? 2 * count : count);
    for (size_t i = 0; i < count; i++)
        reply_member(r->reply, &r->members.at[i], with);
}

void answer_member(struct request *r, enum larder_status status, unsigned with)
{
    if (done(r, status) && r->members.count)
        reply_member(r->reply, r->members.at, with);
    else
        reply_nil(r->reply);
}

void answer_as_counted(struct request *r, enum larder_status status, unsigned with)
{
    (r->words.count > 2 ? answer_members : answer_member)(r, status, with);
}

void answer_random(struct request *r, typeof(larder_hrandfield) draw, const char *option,
                   unsigned part)
{
    int64_t count = r->words.count > 2 ? word_signed_count(r, 2) : 1;
    bool paired = r->words.count == 4;

    if (r->words.count > 4 || (paired && !word_is(r, 3, option)))
        refuse_syntax(r);
    if (paired && (count < -INT64_MAX / 2 || count > INT64_MAX / 2))
        refuse(r, "ERR value is out of range");
    answer_as_counted(r, draw(KEY(r), count, &r->members),
                      WITH_NAMES | NESTED_IN_RESP3 | (paired ? part : 0));
}

void run_length(struct request *r)
{
    uint64_t length = 0;

    done(r, r->verb->length(KEY(r), &length));
    reply_count(r->reply, length);
}

void run_change(struct request *r)
{
    uint64_t count = 0;

    done(r, r->verb->change(KEY(r), WORDS_FROM(r, 2), &count));
    reply_count(r->reply, count);
}

void run_has(struct request *r)
{
    reply_count(r->reply, done(r, r->verb->has(KEY(r), WORD(r, 2))));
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
