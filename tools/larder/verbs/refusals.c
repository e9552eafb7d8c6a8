#include "verbs/refusals.h"

#include <stdio.h>
#include <string.h>

#include "cli/command.h"

/* How much of the user's text an error quotes. */
enum { QUOTED_MAX = 128 };

static const struct {
    const char *names, *reason;
} lacking[] = {
    {"rename renamenx copy move swapdb migrate msetnx smove lmove blmove rpoplpush brpoplpush "
     "sinterstore sunionstore sdiffstore zinterstore zunionstore zdiffstore zrangestore",
     "it must change several keys in one step, and larder is atomic for one key at a time; read "
     "the one and write the other"},
    {"sintercard zinter zintercard zunion zdiff lcs",
     "larder combines only plain sets, with SINTER, SUNION and SDIFF; read each key instead"},
    {"setbit getbit bitcount bitpos bitop bitfield bitfield_ro",
     "larder has no bit operations; use GETRANGE and SETRANGE"},
    {"sort sort_ro", "larder does not sort; use a sorted set"},
    {"dump restore save bgsave bgrewriteaof lastsave",
     "larder does not write Redis's formats; use 'larder dump' and 'larder restore'"},
    {"xadd xread xreadgroup xrange xrevrange xlen xdel xtrim xack xclaim xautoclaim xgroup xinfo "
     "xpending xsetid pfadd pfcount pfmerge geoadd geodist geohash geopos geosearch geosearchstore "
     "georadius georadius_ro georadiusbymember georadiusbymember_ro",
     "larder has only strings, hashes, lists, sets and sorted sets; keep this key in Redis"},
    {"publish spublish ssubscribe sunsubscribe pubsub",
     "larder's only messages are its events of expiry and eviction; use a list as a queue"},
    {"function fcall fcall_ro", "larder has no functions; use EVAL"},
    {"replicaof slaveof sync psync replconf failover role wait",
     "larder has no replicas; 'larder follow' keeps a cache coherent with a Redis"},
    {"hexpire hpexpire hexpireat hpexpireat hpersist httl hpttl hexpiretime hpexpiretime hgetex",
     "a hash's fields have no lifetimes of their own; use EXPIRE"},
    {"client|tracking client|caching",
     "larder tells no client of a write; read the cache each time"},
    {"client|reply client|pause client|unpause client|no-evict config|resetstat config|rewrite",
     "the server has no such mode or setting; leave it out"},
    {"script|kill script|debug", "a script blocks no other client, and is ended at its limits"},
    {"acl", "larder has one user; give it a password in LARDER_PASSWORD"},
    {"monitor slowlog latency debug",
     "most calls on a cache never reach a server; watch it with 'larder top'"},
    {"shutdown", "only a signal ends the server; send it SIGTERM"},
};

/* `name` is in any letter case. */
static void refuse_if_lacking(struct request *r, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(lacking); i++) {
        for (const char *at = lacking[i].names; *at; at += strspn(at, " ")) {
            size_t length = strcspn(at, " ");

            if (length == strlen(name) && strncasecmp(at, name, length) == 0)
                refuse(r, "ERR '%.*s' is refused: %s", (int)length, at, lacking[i].reason);
            at += length;
        }
    }
}

void refuse_unknown(struct request *r)
{
    char quoted[QUOTED_MAX + sizeof "'' "] = "";
    int used = 0;

    /* redis-cli goes on after these very words, and stops at any others. */
    if (word_is(r, 0, "cluster") || word_is(r, 0, "asking") || word_is(r, 0, "readonly") ||
        word_is(r, 0, "readwrite"))
        refuse(r, "ERR This instance has cluster support disabled");
    refuse_if_lacking(r, word_text(r, 0));
    for (size_t n = 1; n < r->words.count && used < QUOTED_MAX; n++)
        used += sprintf(quoted + used, "'%.*s' ", QUOTED_MAX - used, word_text(r, n));
    refuse(r, "ERR unknown command '%.*s', with args beginning with: %s", QUOTED_MAX,
           word_text(r, 0), quoted);
}

void refuse_subcommand(struct request *r, const struct verb *sibling)
{
    int length = (int)strcspn(sibling->name, "|");

    if (r->words.count == 1)
        refuse(r, "ERR wrong number of arguments for '%.*s' command", length, sibling->name);
    refuse_if_lacking(r, label("%.*s|%.24s", length, sibling->name, word_text(r, 1)).text);
    refuse(r, "ERR unknown subcommand '%.*s'. Try %.*s HELP.", QUOTED_MAX, word_text(r, 1), length,
           verb_label(sibling).text);
}
