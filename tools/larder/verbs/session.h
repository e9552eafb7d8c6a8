/* What lasts from one command to the next, for a shell or for one client of the server. */
#ifndef VERBS_SESSION_H
#define VERBS_SESSION_H

#include "verbs/multi.h"

/* The version of Redis whose commands these are. */
#define REDIS_VERSION "7.0.15"

enum { DATABASES_MAX = 64 };

struct database {
    const char *name;
    struct larder *cache;
    char *why_read_only; /* NULL if the handle may write. */
};

/* The shell or the server, as the verbs see it. Each hook may be NULL. */
struct host {
    struct database *databases;
    unsigned count;

    /* Adds its own fields to a section of INFO, such as "Clients". */
    void (*describe)(struct request *r, const char *section);

    /* Calls config_add() for each of its own settings. */
    void (*list_settings)(struct request *r);

    /* If word n is one of them, checks the value after it or, with `apply`, sets it. */
    bool (*change_setting)(struct request *r, size_t n, bool apply);

    /* Gives the date to use in place of one at which the request's key should expire. */
    int64_t (*map_date)(struct request *r, int64_t date_ms);
};

/* Set the host, and zero the rest. */
struct session {
    const struct host *host;
    _Atomic unsigned database;
    struct multi multi;
};

static inline const struct database *session_database(const struct session *session)
{
    return &session->host->databases[session->database];
}

/*
 * Runs the request's words, of which there is at least one, or queues them after MULTI. `verb` is
 * the one that they name if the caller has looked it up and it takes them, or else NULL. Gives
 * false if the reply is an error.
 */
bool session_answer(struct request *r, const struct verb *verb);

#endif
