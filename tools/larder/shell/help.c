/* HELP, written from the tables of verbs. */
#include <string.h>

#include "shell/verbs.h"

enum { MARGIN = 8, WIDTH = 80 };

static void list_group(struct reply *reply, const struct verb_group *group)
{
    size_t column = MARGIN;

    reply_format(reply, REPLY_PAGE, "@%-*s", MARGIN - 1, group->name);
    for (const struct verb *verb = group->verbs; verb->name; verb++) {
        size_t length = strlen(verb->name) + strlen(" ,");

        if (column + length > WIDTH) {
            reply_format(reply, REPLY_PAGE, "\n%*s", MARGIN, "");
            column = MARGIN;
        }
        reply_format(reply, REPLY_PAGE, " %s%c", verb_label(verb).text, verb[1].name ? ',' : '\n');
        column += length;
    }
}

static bool is_about(const char *topic, const struct verb_group *group, const struct verb *verb)
{
    size_t length = strcspn(verb->name, "|");

    if (*topic == '@')
        return strcasecmp(topic + 1, group->name) == 0;
    return strncasecmp(topic, verb->name, length) == 0 && !topic[length];
}

static void explain(struct request *r, const char *topic)
{
    for (const struct verb_group *group = verb_groups; group->name; group++)
        for (const struct verb *verb = group->verbs; verb->name; verb++)
            if (is_about(topic, group, verb))
                reply_format(&r->reply, REPLY_PAGE, "%s%s%s\n", verb_label(verb).text,
                             *verb->usage ? " " : "", verb->usage);
    if (!r->reply.count)
        refuse(r, "ERR no command or group has that name. HELP lists them.");
}

void run_help(struct request *r)
{
    if (r->words.count > 1) {
        explain(r, word_text(r, word_is(r, 0, "help") ? 1 : 0));
        return;
    }
    for (const struct verb_group *group = verb_groups; group->name; group++)
        list_group(&r->reply, group);
    reply_format(&r->reply, REPLY_PAGE,
                 "\nEach means what it does in Redis. HELP ZADD or HELP @zset gives the arguments."
                 "\nQUIT or Ctrl-D leaves.\n");
}
