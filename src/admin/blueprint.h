/* Everything that a new file starts with apart from items: defaults, inherited or requested. */
#ifndef ADMIN_BLUEPRINT_H
#define ADMIN_BLUEPRINT_H

#include "admin/declare.h"
#include "admin/tier.h"
#include "counters/counters.h"

struct blueprint {
    uint64_t settings[SETTING_COUNT]; /* All are set, except those that the next two have. */
    struct file_access access;
    struct tier_plan tier;
    struct declarations declarations;
    bool sampling, followed;
    uint64_t minted; /* Lanes mint ids above this, or from a random start if it is 0. */
    struct larder_stats counters;
    struct baseline baseline;
    struct larder_upstream upstream;
};

/* The defaults, for the caller to free(). On failure, returns NULL and sets the last error. */
struct blueprint *blueprint_new(void);

/* Copies in an arena's settings, declarations, link, disk tier and highest minted id. */
void blueprint_inherit(struct blueprint *blueprint, const struct arena *arena);

/* Copies in the settings that a request has, as declarations or as an administrator's change. */
void blueprint_amend(struct blueprint *blueprint, const struct request *request, bool declared);

/* Writes the blueprint into a new arena that nobody else can see. */
void blueprint_format(const struct blueprint *blueprint, struct arena *arena);

#endif
