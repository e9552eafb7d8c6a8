#include "verbs/verbs.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "verbs/refusals.h"

enum { NAME_MAX_LENGTH = 24, SLOTS = 1024 };

struct verb_row verb_rows[VERBS_MAX + 1];
static size_t row_count;

/* A hash table of the first row of each name. */
static const struct verb_row *slots[SLOTS];

static char lowered(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + 'a' - 'A' : c);
}

/* Whether a word is a name, as far as its bar. */
static bool spells(const struct larder_member *word, const char *name)
{
    const char *bytes = word->bytes;

    for (size_t i = 0; i < word->length; i++)
        if (!name[i] || name[i] == '|' || lowered(bytes[i]) != name[i])
            return false;
    return !name[word->length] || name[word->length] == '|';
}

static const struct verb_row **slot_of(const struct larder_member *word)
{
    size_t hash = 0;

    for (size_t i = 0; i < word->length && i < NAME_MAX_LENGTH; i++)
        hash = hash * 31 + (unsigned char)lowered(((const char *)word->bytes)[i]);
    while (slots[hash % SLOTS] && !spells(word, slots[hash % SLOTS]->verb->name))
        hash++;
    return &slots[hash % SLOTS];
}

void verbs_add(const char *group, const struct verb *verbs)
{
    for (; verbs->name; verbs++) {
        const struct verb_row **slot =
            slot_of(&(struct larder_member){verbs->name, strcspn(verbs->name, "|")});

        assert(row_count < VERBS_MAX);
        if (!*slot)
            *slot = &verb_rows[row_count];
        verb_rows[row_count++] = (struct verb_row){verbs, group};
    }
}

void verbs_start(void)
{
    verbs_add("string", string_verbs);
    verbs_add("key", key_verbs);
    verbs_add("key", object_verbs);
    verbs_add("hash", hash_verbs);
    verbs_add("list", list_verbs);
    verbs_add("set", set_verbs);
    verbs_add("zset", zset_verbs);
    verbs_add("queue", queue_verbs);
    verbs_add("multi", multi_verbs);
    verbs_add("script", script_verbs);
    verbs_add("server", whole_verbs);
    verbs_add("server", config_verbs);
    verbs_add("server", help_verbs);
}

const struct verb_row *verb_lookup(const struct words *words)
{
    const struct verb_row *row = *slot_of(&words->at[0]), *bare = NULL;
    size_t bar = words->at[0].length;

    if (!row || !row->verb->name[bar])
        return row;
    for (; row->verb && spells(&words->at[0], row->verb->name); row++) {
        if (!row->verb->name[bar])
            bare = row;
        else if (words->count > 1 && spells(&words->at[1], row->verb->name + bar + 1))
            return row;
    }
    return words->count == 1 ? bare : NULL;
}

bool verb_takes(const struct verb *verb, const struct words *words)
{
    return words->count - 1 >= verb->least && words->count - 1 <= verb->most;
}

const struct verb *verb_require(struct request *r)
{
    const struct verb_row *row = verb_lookup(&r->words);

    if (!row) {
        const struct verb_row *sibling = *slot_of(&r->words.at[0]);

        if (sibling)
            refuse_subcommand(r, sibling->verb);
        refuse_unknown(r);
    }
    r->verb = row->verb;
    if (!verb_takes(r->verb, &r->words))
        refuse_arity(r);
    return r->verb;
}

struct key_span verb_keys(const struct verb *verb, const struct words *words)
{
    struct key_positions at = verb->keys;
    struct key_span span = {(size_t)at.first, 0, (size_t)at.step};
    int64_t count;

    if (at.counted) {
        if (word_read_integer(&words->at[at.first - 1], &count) && count > 0 &&
            (uint64_t)count <= words->count - span.first)
            span.end = span.first + (size_t)count;
    } else if (at.first) {
        span.end = at.last < 0 ? words->count + 1 - (size_t)-at.last : (size_t)at.last + 1;
    }
    return span;
}

void verb_run(struct request *r)
{
    if (r->verb->flags & STEPS)
        atomically(r, &r->words.at[r->verb->keys.first], r->verb->run);
    else
        r->verb->run(r);
}

struct label verb_label(const struct verb *verb)
{
    struct label spelled = label("%s", verb->name);

    for (char *at = spelled.text; *at; at++)
        *at = (char)(*at == '|' ? ' ' : toupper((unsigned char)*at));
    return spelled;
}
