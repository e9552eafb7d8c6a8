#include "faults/scene.h"

#include "rig/platter.h"

#undef fail /* Check and the library each have one. */

#include "api/handle.h"

static struct {
    struct larder *cache;
    struct larder handle;
    struct attachment attachment;
    unsigned char file[MIB];
    unsigned char platter[MIB];
    unsigned char misses[sizeof recent_misses];
    struct trial trial;
    struct world world;
    struct locals locals;
    uint64_t now;
} scene;

void scene_save(struct larder *cache)
{
    REQUIRE(arena_limit(cache->arena) == sizeof scene.file);
    scene.cache = cache;
    scene.handle = *cache;
    scene.attachment = *attachment_of(cache->arena);
    memcpy(scene.file, arena_at(cache->arena, 0), sizeof scene.file);
    memcpy(scene.platter, platter(), sizeof scene.platter);
    memcpy(scene.misses, recent_misses, sizeof scene.misses);
    scene.trial = *trial;
    scene.world = world;
    scene.now = *world.now;
    locals_save(&scene.locals);
}

struct larder *scene_restore(void)
{
    struct larder *cache = scene.cache;

    REQUIRE(cache->arena == scene.handle.arena && arena_limit(cache->arena) == sizeof scene.file);
    *cache = scene.handle;
    *attachment_of(cache->arena) = scene.attachment;
    memcpy(arena_at(cache->arena, 0), scene.file, sizeof scene.file);
    memcpy(platter(), scene.platter, tier_size(cache->arena) ? sizeof scene.platter : 0);
    memcpy(recent_misses, scene.misses, sizeof scene.misses);
    *trial = scene.trial;
    world = scene.world;
    *world.now = scene.now;
    locals_load(&scene.locals);
    return cache;
}
