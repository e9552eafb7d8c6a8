/* EVAL and SCRIPT. */
#include <ctype.h>

#include "verbs/interpreter.h"
#include "verbs/multi.h"

#define EVAL_USAGE " numkeys [key] [argument ...]"

enum { BY_SOURCE, BY_DIGEST };

/* A word of another length gives a digest that no script has. */
static struct digest word_digest(const struct request *r, size_t n)
{
    struct digest digest = {""};

    for (size_t i = 0; r->words.at[n].length == sizeof digest.hex - 1 && i < sizeof digest.hex - 1;
         i++)
        digest.hex[i] = (char)tolower((unsigned char)word_text(r, n)[i]);
    return digest;
}

static struct digest load(struct request *r, const struct larder_member *source)
{
    if (source->length > SCRIPT_BYTES_MAX)
        refuse(r, "ERR the script is longer than 1M; pass its data as arguments");

    struct digest digest = digest_of(source);
    if (!script_find(&digest, NULL, NULL)) {
        interpreter_check(r, source);
        script_store(&digest, source);
    }
    return digest;
}

/* The script is compiled before any of its commands can overwrite r->value. */
static void run_script(struct request *r)
{
    struct larder_member source = r->words.at[1];
    struct digest digest = r->verb->how == BY_DIGEST ? word_digest(r, 1) : load(r, &source);

    if (r->verb->how == BY_DIGEST) {
        if (!script_find(&digest, &r->value, &source.length))
            refuse(r, "NOSCRIPT No matching script. Please use EVAL.");
        source.bytes = r->value.bytes;
    }
    interpreter_run(r, &digest, &source, (size_t)word_integer(r, 2));
}

static void eval(struct request *r)
{
    int64_t keys = word_integer(r, 2);

    if (keys < 0)
        refuse(r, "ERR Number of keys can't be negative");
    if ((uint64_t)keys > r->words.count - 3)
        refuse(r, "ERR Number of keys can't be greater than number of args");
    if (names_several_keys(r->verb, &r->words))
        refuse(r, "CROSSSLOT a script is a transaction on one key; run it once for each key");
    if (keys)
        atomically(r, &r->words.at[3], run_script);
    else
        run_script(r);
}

static void script_load(struct request *r)
{
    reply_text(r->reply, load(r, &r->words.at[2]).hex);
}

static void script_exists(struct request *r)
{
    reply_begin(r->reply, REPLY_ARRAY, r->words.count - 2);
    for (size_t n = 2; n < r->words.count; n++) {
        struct digest digest = word_digest(r, n);

        reply_count(r->reply, script_find(&digest, NULL, NULL));
    }
}

static void script_flush(struct request *r)
{
    if (r->words.count == 3 && !word_is(r, 2, "sync") && !word_is(r, 2, "async"))
        refuse(r, "ERR SCRIPT FLUSH only support SYNC|ASYNC option");
    scripts_forget();
    reply_ok(r->reply);
}

const struct verb script_verbs[] = {
    {"eval", 2, MANY, WRITES | NO_SCRIPT, KEYS_COUNTED_AT(2), "script" EVAL_USAGE, eval,
     .how = BY_SOURCE},
    {"eval_ro", 2, MANY, READS | NO_SCRIPT, KEYS_COUNTED_AT(2), "script" EVAL_USAGE, eval,
     .how = BY_SOURCE},
    {"evalsha", 2, MANY, WRITES | NO_SCRIPT, KEYS_COUNTED_AT(2), "sha1" EVAL_USAGE, eval,
     .how = BY_DIGEST},
    {"evalsha_ro", 2, MANY, READS | NO_SCRIPT, KEYS_COUNTED_AT(2), "sha1" EVAL_USAGE, eval,
     .how = BY_DIGEST},
    {"script|load", 2, 2, NO_SCRIPT, NO_KEY, "script", script_load},
    {"script|exists", 2, MANY, NO_SCRIPT, NO_KEY, "sha1 [sha1 ...]", script_exists},
    {"script|flush", 1, 2, NO_SCRIPT, NO_KEY, "[ASYNC | SYNC]", script_flush},
    {"script|help", 1, 1, 0, NO_KEY, "", run_help},
    {0},
};
