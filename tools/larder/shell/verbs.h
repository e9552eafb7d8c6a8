/* The shell's commands. They are called verbs, to tell them from the tool's own commands. */
#ifndef SHELL_VERBS_H
#define SHELL_VERBS_H

#include "cli/units.h"
#include "shell/request.h"

#define MANY SIZE_MAX
#define ON_KEY struct larder *, const void *, size_t

struct verb {
    const char *name;   /* In lower case. "config|get" is a subcommand. */
    size_t least, most; /* How many words may follow it. */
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
        enum larder_status (*combine)(struct larder *, const struct larder_member *, size_t,
                                      struct larder_members *);
    };
};

/* Each table ends in a zeroed row. */
extern const struct verb string_verbs[], key_verbs[], hash_verbs[], list_verbs[], set_verbs[],
    zset_verbs[], server_verbs[];

extern const struct verb_group {
    const char *name;
    const struct verb *verbs;
} verb_groups[];

/* Runs the request's words, of which there is at least one, and leaves the reply in it. */
void verb_answer(struct request *r);

/* A verb as people type it: CONFIG GET. */
struct label verb_label(const struct verb *verb);

/* HELP (help.c) and INFO (info.c). */
void run_help(struct request *r);
void run_info(struct request *r);

#endif
