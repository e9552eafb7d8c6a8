#include "shell/verbs.h"

#include <ctype.h>
#include <string.h>

/* How much of the user's text an error quotes. */
enum { QUOTED_MAX = 128 };

const struct verb_group verb_groups[] = {
    {"string", string_verbs}, {"key", key_verbs},   {"hash", hash_verbs},     {"list", list_verbs},
    {"set", set_verbs},       {"zset", zset_verbs}, {"server", server_verbs}, {0},
};

struct label verb_label(const struct verb *verb)
{
    struct label spelled = label("%s", verb->name);

    for (char *at = spelled.text; *at; at++)
        *at = (char)(*at == '|' ? ' ' : toupper((unsigned char)*at));
    return spelled;
}

static bool spells(const struct larder_member *word, const char *name)
{
    return word->length == strcspn(name, "|") && strncasecmp(word->bytes, name, word->length) == 0;
}

static _Noreturn void refuse_verb(struct request *r)
{
    char quoted[QUOTED_MAX + sizeof "'' "] = "";
    int used = 0;

    for (size_t n = 1; n < r->words.count && used < QUOTED_MAX; n++)
        used += sprintf(quoted + used, "'%.*s' ", QUOTED_MAX - used, word_text(r, n));
    refuse(r, "ERR unknown command '%.*s', with args beginning with: %s", QUOTED_MAX,
           word_text(r, 0), quoted);
}

static _Noreturn void refuse_subcommand(struct request *r, const struct verb *sibling)
{
    int length = (int)strcspn(sibling->name, "|");

    if (r->words.count == 1)
        refuse(r, "ERR wrong number of arguments for '%.*s' command", length, sibling->name);
    refuse(r, "ERR unknown subcommand '%.*s'. Try %.*s HELP.", QUOTED_MAX, word_text(r, 1), length,
           verb_label(sibling).text);
}

static const struct verb *find_verb(struct request *r)
{
    const struct verb *sibling = NULL;

    for (const struct verb_group *group = verb_groups; group->name; group++) {
        for (const struct verb *verb = group->verbs; verb->name; verb++) {
            if (!spells(&r->words.at[0], verb->name))
                continue;

            const char *bar = strchr(verb->name, '|');
            if (!bar || (r->words.count > 1 && spells(&r->words.at[1], bar + 1)))
                return verb;
            sibling = verb;
        }
    }
    if (sibling)
        refuse_subcommand(r, sibling);
    refuse_verb(r);
}

void verb_answer(struct request *r)
{
    reply_reset(&r->reply);
    if (setjmp(r->refusal))
        return;
    r->verb = find_verb(r);
    if (r->words.count - 1 < r->verb->least || r->words.count - 1 > r->verb->most)
        refuse_arity(r);
    r->verb->run(r);
}
