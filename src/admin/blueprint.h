/* All that a new file starts with apart from items, and where that comes from. */
#ifndef ADMIN_BLUEPRINT_H
#define ADMIN_BLUEPRINT_H

#include "admin/declare.h"
#include "arena/access.h"
#include "counters/counters.h"

struct blueprint {
    uint64_t settings[SETTING_COUNT]; /* None is 0, but the mode is in `access`. */
    struct file_access access;
    struct declarations declarations;
    bool sampling, followed;
    uint64_t minted; /* Tokens are given out from above this, or from anywhere if it is 0. */
    struct larder_stats counters;
    struct baseline baseline;
    struct larder_upstream upstream;
};

/* The defaults, for the caller to free(). NULL sets the last error. */
struct blueprint *blueprint_new(void);

/* Takes an arena's settings, its declarations, its link and its highest token. */
void blueprint_inherit(struct blueprint *blueprint, const struct arena *arena);

/* Takes whatever a request gives, as a declaration or as an administrator's change. */
void blueprint_amend(struct blueprint *blueprint, const struct request *request, bool declared);

/* Writes it into a new arena that nobody else can see. */
void blueprint_format(const struct blueprint *blueprint, struct arena *arena);

#endif
