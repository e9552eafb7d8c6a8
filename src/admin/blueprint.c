#include "admin/blueprint.h"

#include <stdlib.h>

#include "counters/counters.h"
#include "disk/file.h"
#include "index/migration.h"
#include "near/link.h"
#include "policy/state.h"
#include "sampling/samples.h"

struct blueprint *blueprint_new(void)
{
    struct blueprint *blueprint = calloc(1, sizeof *blueprint);

    if (!blueprint) {
        error_set("cannot create the cache: the heap is exhausted");
        return NULL;
    }
    blueprint->settings[SETTING_SIZE] = LARDER_SIZE_DEFAULT;
    blueprint->settings[SETTING_POLICY] = 1;
    blueprint->settings[SETTING_EVENTS] = blueprint->settings[SETTING_COMPRESS] = SETTING_OFF;
    blueprint->access.mode = 0600;
    blueprint->access.owner = (struct owner){.user = NO_ID, .group = NO_ID};
    blueprint->sampling = true;
    return blueprint;
}

void blueprint_inherit(struct blueprint *blueprint, const struct arena *arena)
{
    for (enum setting setting = SETTING_SIZE; setting <= SETTING_EVENTS; setting++)
        blueprint->settings[setting] = setting_in_force(arena, setting);
    blueprint->settings[SETTING_COMPRESS] =
        setting_from(shared_load(&arena_header(arena)->compress_above));
    shared_read(&blueprint->declarations, declarations_of(arena), sizeof blueprint->declarations);
    blueprint->declarations.attempts = (struct attempts){0};
    blueprint->sampling = samples_on(arena);
    blueprint->followed = link_state(arena) != LARDER_LINK_NONE;
    link_upstream(arena, &blueprint->upstream);
    blueprint->minted = lanes_minted(arena);
    disk_file_settings(arena, &blueprint->tier.file);
}

void blueprint_amend(struct blueprint *blueprint, const struct request *request, bool declared)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (!request->settings[setting])
            continue;
        blueprint->settings[setting] = request->settings[setting];
        if (declared)
            blueprint->declarations.applied[setting] = request->settings[setting];
        else
            declarations_override(&blueprint->declarations, setting);
    }
    if (request->settings[SETTING_MODE])
        blueprint->access.mode = (mode_t)request->settings[SETTING_MODE];
    if (request->owner.user != NO_ID)
        blueprint->access.owner.user = request->owner.user;
    if (request->owner.group != NO_ID && request->owner.group != blueprint->access.owner.group) {
        blueprint->access.owner.group = request->owner.group;
        blueprint->access.acl.bytes = 0;
    }
}

void blueprint_format(const struct blueprint *blueprint, struct arena *arena)
{
    struct header *header = arena_header(arena);

    header->policy = blueprint->settings[SETTING_POLICY] - 1;
    header->policy |= blueprint->tier.file.size ? POLICY_GUARDED : 0;
    header->compress_above = setting_number(blueprint->settings[SETTING_COMPRESS]);
    *declarations_of(arena) = blueprint->declarations;
    tier_of(arena)->file = blueprint->tier.file;

    index_format(arena);
    /* A random start keeps a token of one arena from being valid in an unrelated one. */
    pool_format(arena, blueprint->minted ? blueprint->minted : header->identity.id >> 8);
    policy_advance(arena);
    counters_start(arena, &blueprint->counters);
    baseline_write(arena, &blueprint->baseline);
    if (!blueprint->sampling)
        samples_switch(arena, false);
    if (blueprint->followed)
        link_configure(arena, &blueprint->upstream);
}
