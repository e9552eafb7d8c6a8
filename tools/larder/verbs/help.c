/* HELP for people and COMMAND for programs, both written from the table of verbs. */
#include "cli/command.h"
#include "verbs/usage.h"
#include "verbs/verbs.h"

enum { MARGIN = 8, WIDTH = 80 };

/* ---- HELP ---- */

static void list_groups(struct reply *reply)
{
    size_t column = 0;

    for (const struct verb_row *row = verb_rows; row->verb; row++) {
        size_t length = strlen(row->verb->name) + strlen(" ,");
        bool last = !row[1].verb || strcmp(row[1].group, row->group) != 0;

        if (!column || column + length > WIDTH) {
            reply_printf(reply, "%s%-*s", column ? "\n " : "@", MARGIN - 1,
                         column ? "" : row->group);
            column = MARGIN;
        }
        reply_printf(reply, " %s%c", verb_label(row->verb).text, last ? '\n' : ',');
        column = last ? 0 : column + length;
    }
    reply_printf(reply,
                 "\nEach means what it does in Redis. HELP ZADD or HELP @zset gives the arguments."
                 "\nQUIT or Ctrl-D leaves.\n");
}

/* A topic is a verb, a subcommand such as "config|get", or a group. */
static bool is_about(const char *topic, const struct verb_row *row)
{
    size_t length = strlen(topic);

    if (*topic == '@')
        return strcasecmp(topic + 1, row->group) == 0;
    return strncasecmp(topic, row->verb->name, length) == 0 && strchr("|", row->verb->name[length]);
}

void run_help(struct request *r)
{
    const char *topic = r->words.count > 1 ? word_text(r, word_is(r, 0, "help") ? 1 : 0) : NULL;
    size_t start = r->reply->length;

    if (!topic)
        list_groups(r->reply);
    for (const struct verb_row *row = verb_rows; topic && row->verb; row++)
        if (is_about(topic, row))
            reply_printf(r->reply, "%s%s%s\n", verb_label(row->verb).text,
                         *row->verb->usage ? " " : "", row->verb->usage);
    if (r->reply->length == start)
        refuse(r, "ERR no command or group has that name. HELP lists them.");
    reply_enclose_page(r->reply, start);
}

/* ---- COMMAND ---- */

/* A verb and its subcommands, whose rows are from `first` up to `end`. */
struct family {
    const struct verb_row *first, *end;
    struct label name;
    size_t subcommands;
};

static bool is_subcommand(const struct verb_row *row)
{
    return strchr(row->verb->name, '|');
}

static struct family family_at(const struct verb_row *row)
{
    struct family family = {row, row,
                            label("%.*s", (int)strcspn(row->verb->name, "|"), row->verb->name), 0};

    for (; family.end->verb && is_about(family.name.text, family.end); family.end++)
        family.subcommands += is_subcommand(family.end);
    return family;
}

#define FOR_EACH_FAMILY(it)                                                                        \
    for (struct family it = {.end = verb_rows};                                                    \
         (it).end->verb && ((it) = family_at((it).end), true);)

static void add_flags(struct reply *reply, const struct verb *verb)
{
    static const struct {
        unsigned flag;
        const char *name;
    } names[] = {{READS, "readonly"},  {WRITES, "write"},
                 {BLOCKS, "blocking"}, {NO_SCRIPT | SERVER, "noscript"},
                 {SERVER, "no_multi"}, {NO_AUTH, "no_auth"}};
    size_t start = reply->length, count = verb->keys.counted;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (verb->flags & names[i].flag) {
            reply_line(reply, REPLY_STATUS, names[i].name);
            count++;
        }
    }
    if (verb->keys.counted)
        reply_line(reply, REPLY_STATUS, "movablekeys");
    reply_enclose(reply, start, REPLY_SET, count);
}

/* The caller adds the subcommands. There are no categories, tips or key specifications. */
static void add_info(struct reply *reply, const struct verb *verb, size_t subcommands)
{
    struct key_positions keys = verb->keys.counted ? (struct key_positions)NO_KEY : verb->keys;

    reply_begin(reply, REPLY_ARRAY, 10);
    reply_text(reply, verb->name);
    reply_integer(reply, (int64_t)(verb->least + 1) * (verb->least == verb->most ? 1 : -1));
    add_flags(reply, verb);
    reply_integer(reply, keys.first);
    reply_integer(reply, keys.last);
    reply_integer(reply, keys.step);
    for (int i = 0; i < 3; i++)
        reply_begin(reply, REPLY_SET, 0);
    reply_begin(reply, REPLY_ARRAY, subcommands);
}

/* redis-cli's HELP takes Redis's names for the groups. */
static const char *group_in_redis(const char *group)
{
    static const char *const names[][2] = {{"key", "generic"},
                                           {"zset", "sorted-set"},
                                           {"queue", "list"},
                                           {"multi", "transactions"},
                                           {"script", "scripting"}};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(group, names[i][0]) == 0)
            return names[i][1];
    return group;
}

static void add_docs(struct reply *reply, const struct verb *verb, const char *group,
                     size_t subcommands)
{
    reply_text(reply, verb->name);
    reply_begin(reply, REPLY_MAP, 3);
    reply_text(reply, "summary");
    reply_text(reply, "As in Redis 7.0.");
    reply_text(reply, "group");
    reply_text(reply, group_in_redis(group));
    reply_text(reply, subcommands ? "subcommands" : "arguments");
    if (subcommands)
        reply_begin(reply, REPLY_MAP, subcommands);
    else
        usage_reply(reply, verb->usage);
}

enum { AS_INFO, AS_DOCS, AS_NAME };

static void add_verb(struct request *r, const struct verb *verb, const char *group,
                     size_t subcommands)
{
    if (r->verb->how == AS_INFO)
        add_info(r->reply, verb, subcommands);
    else
        add_docs(r->reply, verb, group, subcommands);
}

static void add_family(struct request *r, const struct family *family)
{
    const struct verb parent = {family->name.text, 1, MANY, .usage = ""};

    if (r->verb->how == AS_NAME) {
        reply_text(r->reply, family->name.text);
        return;
    }
    add_verb(r, family->subcommands ? &parent : family->first->verb, family->first->group,
             family->subcommands);
    for (const struct verb_row *row = family->first; row < family->end; row++)
        if (is_subcommand(row))
            add_verb(r, row->verb, row->group, 0);
}

/* Describes every verb, or those from word 2 on. One that is unknown has no docs, and nil for info.
 */
static void describe(struct request *r)
{
    size_t start = r->reply->length, count = 0;

    for (size_t n = 2; n == 2 || n < r->words.count; n++) {
        size_t before = count;

        FOR_EACH_FAMILY (family) {
            if (n >= r->words.count || word_is(r, n, family.name.text)) {
                add_family(r, &family);
                count++;
            }
        }
        if (count == before && r->verb->how == AS_INFO) {
            reply_nil(r->reply);
            count++;
        }
    }
    reply_enclose(r->reply, start, r->verb->how == AS_DOCS ? REPLY_MAP : REPLY_ARRAY, count);
}

static void count_verbs(struct request *r)
{
    size_t count = 0;

    FOR_EACH_FAMILY (family)
        count++;
    reply_count(r->reply, count);
}

static void getkeys(struct request *r)
{
    const struct words words = {WORDS_FROM(r, 2)};
    const struct verb_row *row = verb_lookup(&words);
    size_t start = r->reply->length, count = 0;

    if (!row)
        refuse(r, "ERR Invalid command specified");
    if (!row->verb->keys.first)
        refuse(r, "ERR The command has no key arguments");
    if (!verb_takes(row->verb, &words))
        refuse(r, "ERR Invalid number of arguments specified for command");

    struct key_span keys = verb_keys(row->verb, &words);
    FOR_EACH_KEY (n, keys) {
        reply_bytes(r->reply, words.at[n].bytes, words.at[n].length);
        count++;
    }
    reply_enclose(r->reply, start, REPLY_ARRAY, count);
}

const struct verb help_verbs[] = {
    {"command|count", 1, 1, 0, NO_KEY, "", count_verbs},
    {"command|docs", 1, MANY, 0, NO_KEY, "[command ...]", describe, .how = AS_DOCS},
    {"command|getkeys", 2, MANY, 0, NO_KEY, "command [argument ...]", getkeys},
    {"command|info", 1, MANY, 0, NO_KEY, "[command ...]", describe, .how = AS_INFO},
    {"command|list", 1, 1, 0, NO_KEY, "", describe, .how = AS_NAME},
    {"command|help", 1, 1, 0, NO_KEY, "", run_help},
    {"command", 0, 0, 0, NO_KEY, "", describe, .how = AS_INFO},
    {"help", 0, MANY, 0, NO_KEY, "[command | @group]", run_help},
    {0},
};
