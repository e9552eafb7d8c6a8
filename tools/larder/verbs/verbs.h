/*
 * Redis's commands, which the shell and the server share. They are called verbs, to tell them from
 * the tool's own commands.
 */
#ifndef VERBS_VERBS_H
#define VERBS_VERBS_H

#include "cli/units.h"
#include "verbs/request.h"

#define MANY SIZE_MAX
#define ON_KEY struct larder *, const void *, size_t

enum verb_flag {
    READS = 1 << 0,
    WRITES = 1 << 1,
    STEPS = 1 << 2,       /* It makes several calls on its one key, so it runs as a transaction. */
    SPLITS = 1 << 3,      /* It does the same for each key, whatever the others hold. */
    EVERY_KEY = 1 << 4,   /* It reads or writes keys that it does not name. */
    BLOCKS = 1 << 5,      /* It may wait for members. */
    NO_SCRIPT = 1 << 6,   /* A script may not call it. */
    NOT_QUEUED = 1 << 7,  /* After MULTI, it still runs at once. */
    RUNS_QUEUE = 1 << 8,  /* Its keys and flags are those of the queued verbs. */
    SERVER = 1 << 9,      /* It uses the server's own state, so it cannot be queued. */
    NO_AUTH = 1 << 10,    /* It needs no password. */
    SUBSCRIBED = 1 << 11, /* A subscriber may send it in RESP2. */
};

/* Which words are keys. A negative `last` counts from the end. */
struct key_positions {
    int first, last, step;
    bool counted; /* In place of `last`, the word before the first says how many there are. */
};

/* clang-format off */
#define NO_KEY {0}
#define ONE_KEY {1, 1, 1}
#define ALL_KEYS {1, -1, 1}
#define KEY_AFTER_SUBCOMMAND {2, 2, 1}
#define KEYS_COUNTED_AT(n) {(n) + 1, 0, 1, true}
/* clang-format on */

struct verb {
    const char *name;   /* In lower case. "config|get" is a subcommand. */
    size_t least, most; /* How many words may follow it. */
    unsigned flags;
    struct key_positions keys;
    const char *usage;
    void (*run)(struct request *r);
    /* What tells apart the verbs that share a run(). */
    union {
        int64_t factor, how;
        enum larder_status (*test)(ON_KEY);
        enum larder_status (*length)(ON_KEY, uint64_t *);
        enum larder_status (*change)(ON_KEY, const struct larder_member *, size_t, uint64_t *);
        enum larder_status (*has)(ON_KEY, const void *, size_t);
        enum larder_status (*rank)(ON_KEY, const void *, size_t, uint64_t *);
        enum larder_status (*pop)(ON_KEY, uint64_t, struct larder_members *);
        enum larder_status (*by_scores)(ON_KEY, const struct larder_scores *, uint64_t *);
        enum larder_status (*by_names)(ON_KEY, const struct larder_names *, uint64_t *);
        enum larder_status (*combine)(struct larder *, const struct larder_member *, size_t,
                                      struct larder_members *);
    };
};

/* Each table ends in a zeroed row. A verb's subcommands follow each other. */
extern const struct verb string_verbs[], key_verbs[], object_verbs[], hash_verbs[], list_verbs[],
    set_verbs[], zset_verbs[], queue_verbs[], multi_verbs[], script_verbs[], whole_verbs[],
    config_verbs[], help_verbs[];

/* Every verb, by group, and then a zeroed row. */
enum { VERBS_MAX = 255 };
extern struct verb_row {
    const struct verb *verb;
    const char *group;
} verb_rows[VERBS_MAX + 1];

/* Fills verb_rows. Call it once, first. The server then adds its own verbs. */
void verbs_start(void);
void verbs_add(const char *group, const struct verb *verbs);

/* The row of the verb that the words name, or NULL. There is at least one word. */
const struct verb_row *verb_lookup(const struct words *words);

bool verb_takes(const struct verb *verb, const struct words *words);

/* Refuses the request's words, if they name no verb, or are too few or too many for it. */
const struct verb *verb_require(struct request *r);

/* The keys are words first, first + step and so on, up to but not including `end`. */
struct key_span {
    size_t first, end, step;
};

#define FOR_EACH_KEY(n, span) for (size_t n = (span).first; (n) < (span).end; (n) += (span).step)

/* A count of keys that is not valid gives no keys. The verb itself then refuses it. */
struct key_span verb_keys(const struct verb *verb, const struct words *words);

/* Runs r->verb, which takes r->words. */
void verb_run(struct request *r);

/* A verb as people type it: CONFIG GET. */
struct label verb_label(const struct verb *verb);

void run_select(struct request *r); /* whole.c */

/* HELP, and the subcommand of that name (help.c). */
void run_help(struct request *r);

#endif
