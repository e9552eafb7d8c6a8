/* Running a Lua script, with Redis's library and its conversions between values and replies. */
#ifndef VERBS_INTERPRETER_H
#define VERBS_INTERPRETER_H

#include "verbs/request.h"
#include "verbs/script_store.h"

/* Refuses a script that does not compile. */
void interpreter_check(struct request *r, const struct larder_member *source);

/*
 * Runs a script and replies with its result. The request's words from 3 on are `keys` names of the
 * one key that it may use, and then its arguments.
 */
void interpreter_run(struct request *r, const struct digest *digest,
                     const struct larder_member *source, size_t keys);

#endif
