/* The verbs on lists. */
#include <sys/param.h>

#include "verbs/members.h"

#define PUSH_USAGE "key element [element ...]"

enum { SEARCH_BATCH = 1024 };

static void push_if_present(struct request *r)
{
    if (key_holds(r, LARDER_LIST, NULL))
        run_change(r);
    else
        reply_count(r->reply, 0);
}

static void pop(struct request *r)
{
    if (r->words.count > 3)
        refuse_arity(r);
    answer_as_counted(r, r->verb->pop(KEY(r), optional_count(r), &r->members), WITH_NAMES);
}

static void lindex(struct request *r)
{
    int64_t index = key_holds(r, LARDER_LIST, NULL) ? word_integer(r, 2) : 0;

    answer_member(r, larder_lrange(KEY(r), index, index, &r->members), WITH_NAMES);
}

static void lset(struct request *r)
{
    enum larder_status status = LARDER_MISS;

    if (key_holds(r, LARDER_LIST, NULL))
        status = larder_lset(KEY(r), word_integer(r, 2), WORD(r, 3));
    if (status == LARDER_INVALID)
        refuse(r, "ERR index out of range");
    if (!done(r, status))
        refuse(r, "ERR no such key");
    reply_ok(r->reply);
}

static void lrange(struct request *r)
{
    answer_members(r, larder_lrange(KEY(r), word_integer(r, 2), word_integer(r, 3), &r->members),
                   WITH_NAMES);
}

static void ltrim(struct request *r)
{
    done(r, larder_ltrim(KEY(r), word_integer(r, 2), word_integer(r, 3)));
    reply_ok(r->reply);
}

static void lrem(struct request *r)
{
    uint64_t removed = 0;

    done(r, larder_lrem(KEY(r), word_integer(r, 2), WORD(r, 3), &removed));
    reply_count(r->reply, removed);
}

static void linsert(struct request *r)
{
    bool after = word_is(r, 2, "after");
    uint64_t length = 0;

    if (!after && !word_is(r, 2, "before"))
        refuse_syntax(r);
    if (done(r, larder_linsert(KEY(r), after, WORD(r, 3), WORD(r, 4), &length)))
        reply_count(r->reply, length);
    else
        reply_integer(r->reply, length ? -1 : 0);
}

/* The options of LPOS. A count of -1 was not given. For it and for `most`, 0 is no limit. */
struct search {
    int64_t rank, count, most;
};

static struct search read_search(struct request *r)
{
    struct search search = {1, -1, 0};

    for (size_t n = 3; n < r->words.count; n += 2) {
        bool valued = n + 1 < r->words.count;

        if (valued && word_is(r, n, "rank"))
            search.rank = word_signed_count(r, n + 1);
        else if (valued && word_is(r, n, "count"))
            search.count = word_at_least(r, n + 1, 0, "COUNT can't be negative");
        else if (valued && word_is(r, n, "maxlen"))
            search.most = word_at_least(r, n + 1, 0, "MAXLEN can't be negative");
        else
            refuse_syntax(r);
        if (search.rank == 0)
            refuse(r, "ERR RANK can't be zero: use 1 to start from the first match, 2 from the "
                      "second ... or use negative to start from the end of the list");
    }
    return search;
}

static void lpos(struct request *r)
{
    struct search search = read_search(r);
    struct larder_item item;
    bool backward = search.rank < 0;
    int64_t length = key_holds(r, LARDER_LIST, &item) ? (int64_t)item.length : 0;
    int64_t reach = search.most ? MIN(search.most, length) : length, first = 0, found = 0;
    int64_t skip = (backward ? -search.rank : search.rank) - 1,
            wanted = search.count < 0 ? 1 : search.count;
    size_t start = r->reply->length;

    for (int64_t seen = 0; seen < reach && (!wanted || found < wanted); seen++) {
        int64_t index = backward ? length - 1 - seen : seen;

        if (seen % SEARCH_BATCH == 0) {
            int64_t batch = MIN(SEARCH_BATCH, reach - seen);

            first = backward ? index - batch + 1 : index;
            done(r, larder_lrange(KEY(r), first, first + batch - 1, &r->members));
        }
        if (words_equal(&r->members.at[index - first], &r->words.at[2]) && skip-- <= 0) {
            reply_integer(r->reply, index);
            found++;
        }
    }
    if (search.count >= 0)
        reply_enclose(r->reply, start, REPLY_ARRAY, (size_t)found);
    else if (!found)
        reply_nil(r->reply);
}

const struct verb list_verbs[] = {
    {"lpush", 2, MANY, WRITES, ONE_KEY, PUSH_USAGE, run_change, .change = larder_lpush},
    {"rpush", 2, MANY, WRITES, ONE_KEY, PUSH_USAGE, run_change, .change = larder_rpush},
    {"lpushx", 2, MANY, WRITES | STEPS, ONE_KEY, PUSH_USAGE, push_if_present,
     .change = larder_lpush},
    {"rpushx", 2, MANY, WRITES | STEPS, ONE_KEY, PUSH_USAGE, push_if_present,
     .change = larder_rpush},
    {"lpop", 1, MANY, WRITES, ONE_KEY, "key [count]", pop, .pop = larder_lpop},
    {"rpop", 1, MANY, WRITES, ONE_KEY, "key [count]", pop, .pop = larder_rpop},
    {"llen", 1, 1, READS, ONE_KEY, "key", run_length, .length = larder_llen},
    {"lindex", 2, 2, READS | STEPS, ONE_KEY, "key index", lindex},
    {"lset", 3, 3, WRITES, ONE_KEY, "key index element", lset},
    {"lrange", 3, 3, READS, ONE_KEY, "key start stop", lrange},
    {"ltrim", 3, 3, WRITES, ONE_KEY, "key start stop", ltrim},
    {"lrem", 3, 3, WRITES, ONE_KEY, "key count element", lrem},
    {"linsert", 4, 4, WRITES, ONE_KEY, "key BEFORE | AFTER pivot element", linsert},
    {"lpos", 2, MANY, READS | STEPS, ONE_KEY,
     "key element [RANK rank] [COUNT count] [MAXLEN length]", lpos},
    {0},
};
