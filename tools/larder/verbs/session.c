#include "verbs/session.h"

static void answer(struct request *r)
{
    struct multi *multi = &r->session->multi;

    if (multi->open) {
        /* A command that cannot be queued spoils the transaction. */
        bool spoiled = multi->spoiled;

        multi->spoiled = true;
        if (!r->verb)
            verb_require(r);
        if (!(r->verb->flags & NOT_QUEUED))
            multi_queue(r);
        multi->spoiled = spoiled;
        if (!(r->verb->flags & NOT_QUEUED))
            return;
    } else if (!r->verb) {
        verb_require(r);
    }
    verb_run(r);
}

bool session_answer(struct request *r, const struct verb *verb)
{
    r->verb = verb;
    r->cache = session_database(r->session)->cache;
    r->blocked = false;
    return attempt(r, answer);
}
