/* Operations on the disk tier, most of them aimed at the key under test. */
#include "rig/spills.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rig/platter.h"
#include "rig/stage.h"

#undef fail /* Check and the library each have one. */

#include "admin/tier.h"
#include "api/handle.h"
#include "disk/batch.h"
#include "disk/ring.h"
#include "store/read.h"

void spills_verify(struct larder *cache)
{
    OK(larder_stats(cache, &(struct larder_stats){0}));
    REQUIRE(!tier_holds_protected(cache->arena, policy_of(cache->arena), true));
}

uint64_t spills_locate(struct larder *cache, const char *name)
{
    struct key key = key_make(cache->arena, S(name));
    struct snapshot found;

    REQUIRE(store_read(cache->arena, &key, true, &found));
    return slot_location(found.word);
}

static enum larder_status with_error(struct act *act, int error, const char *name)
{
    platter_error = error;

    enum larder_status status = operation_named(name)->run(act);
    platter_error = 0;
    return status;
}

/* ---- Spilling ---- */

/* The longest string that is one record, with a note that must survive. */
OPERATION(set_medium, 0)
{
    unsigned char value[1280];

    pattern_fill(value, sizeof value, act->number);
    return larder_put(SUBJECT, value, sizeof value,
                      &(struct larder_put_options){.ttl_ms = LONG_MS, .note = act->number});
}

OPERATION(touch_long, 0)
{
    return larder_touch(SUBJECT, LONG_MS);
}

/* Spills the key however warm it is, and whatever the policy was when it was copied. */
OPERATION(spill_key, CHORE)
{
    struct arena *arena = act->cache->arena;
    struct key key = key_make(arena, S(act->key));
    struct snapshot found;
    struct batch batch;

    REQUIRE(batch_start(&batch, arena));
    if (store_read(arena, &key, true, &found) && record_is_spillable(arena, &found.record) &&
        batch_add(&batch, &found))
        batch_flush(&batch);
    batch_end(&batch);
    return LARDER_OK;
}

OPERATION(spill_key_in_vain, CHORE)
{
    return with_error(act, act->number % 2 ? EIO : ENOSPC, "spill_key");
}

/* Spills the segments that are next in turn, as if a large value were about to be written. */
OPERATION(spill_ahead, CHORE)
{
    spill_batch(act->cache->arena, arena_size(act->cache->arena));
    return LARDER_OK;
}

/* Writes more long values than the memory and the disk hold together. */
OPERATION(overflow, CHORE | LOSSY)
{
    for (uint64_t n = 0; n < 1700; n++)
        OK(item_set(act->cache, 100000 + n, 1200, LONG_MS));
    return LARDER_OK;
}

/* Writes more than a maintainer keeps free. */
OPERATION(outrun, CHORE | LOSSY)
{
    for (uint64_t n = 0; n < 70; n++)
        OK(item_set(act->cache, 200000 + n, 1200, LONG_MS));
    return LARDER_OK;
}

/* The keys are long, so that their stubs soon fill segments. */
static enum larder_status set_long_keys(struct act *act, uint64_t count)
{
    unsigned char key[1000] = "long", value[1100];

    pattern_fill(value, sizeof value, 0);
    for (uint64_t n = 0; n < count; n++) {
        uint64_t number = act->number * 1000 + n;

        memcpy(key + 4, &number, sizeof number);
        OK(larder_set(act->cache, key, sizeof key, value, sizeof value, LONG_MS));
    }
    return LARDER_OK;
}

OPERATION(hoard_stubs, CHORE | LOSSY)
{
    return set_long_keys(act, 700);
}

OPERATION(add_stubs, CHORE | LOSSY)
{
    return set_long_keys(act, 16);
}

OPERATION(maintain, CHORE | LOSSY)
{
    enum larder_status status = larder_maintain(act->cache, 0, &(struct larder_wait){0});

    return status == LARDER_MISS ? LARDER_OK : status;
}

OPERATION(maintain_all, CHORE | LOSSY)
{
    while (larder_maintain(act->cache, 0, &(struct larder_wait){0}) == LARDER_OK)
        continue;
    return LARDER_OK;
}

/* ---- A bad disk ---- */

/* The miss of a read that fails leaves the key as it is, so this is no part of the history. */
OPERATION(get_in_vain, CHORE)
{
    enum larder_status status = with_error(act, EIO, "get");

    return status == LARDER_MISS || status == LARDER_WRONG_TYPE ? LARDER_OK : status;
}

/* These two evict a value that they cannot read. */
OPERATION(append_in_vain, LOSSY)
{
    return with_error(act, EIO, "append");
}

OPERATION(lease_in_vain, LOSSY | CHAINED)
{
    return with_error(act, EIO, "lease");
}

OPERATION(damage_disk, CHORE | LOSSY)
{
    for (size_t at = 0; at < PLATTER_BYTES; at += 1000)
        platter()[at]++;
    return LARDER_OK;
}

/* Overwrites the whole ring. */
OPERATION(lap_disk, CHORE | LOSSY)
{
    static const unsigned char zeros[MIB / 4];

    for (unsigned part = 0; part < 5; part++)
        disk_write(act->cache->arena, zeros, sizeof zeros, &(uint64_t){0});
    return LARDER_OK;
}

/* Moves the head to the second half of a grown file. */
OPERATION(pass_middle, CHORE)
{
    tier_of(act->cache->arena)->file.head = MIB + DISK_BLOCK;
    return LARDER_OK;
}

/* ---- Settings ---- */

/* It is refused while a key is on the disk. */
OPERATION(protect, CHORE | REFUSABLE)
{
    enum larder_status status = larder_set_policy(act->cache, "volatile-lru");

    return status == LARDER_INVALID ? LARDER_OK : status;
}

OPERATION(unprotect, CHORE)
{
    return larder_set_policy(act->cache, "clock");
}

OPERATION(grow_disk, CHORE | REFUSABLE | CHANGES_FILES)
{
    return larder_set_disk(act->cache, disk_path("tier"), 2 * MIB);
}

OPERATION(shrink_disk, CHORE | REFUSABLE | LOSSY | CHANGES_FILES)
{
    return larder_set_disk(act->cache, disk_path("tier"), MIB);
}

OPERATION(move_disk, CHORE | REFUSABLE | LOSSY | CHANGES_FILES)
{
    return larder_set_disk(act->cache, disk_path("moved"), MIB);
}

OPERATION(drop_disk, CHORE | REFUSABLE | LOSSY | CHANGES_FILES)
{
    return larder_set_disk(act->cache, NULL, UINT64_MAX);
}

OPERATION(unlink_disk, CHORE | LOSSY | CHANGES_FILES)
{
    unlink(disk_path("tier"));
    unlink(disk_path("moved"));
    return LARDER_OK;
}

/* Whatever was cut short, the tier can be set up again, and is then within its ceiling. */
OPERATION(restore_disk, CHORE | LOSSY | CHANGES_FILES)
{
    struct stat file;

    OK(larder_set_disk(act->cache, disk_path("tier"), MIB));
    REQUIRE(stat(disk_path("tier"), &file) == 0 && file.st_size == MIB);
    return LARDER_OK;
}

static enum larder_status open_with_disk(enum larder_creation creation, const char *name)
{
    const struct larder_options options = {STAGE_OPTIONS, .policy = "clock", .creation = creation,
                                           .disk = disk_path(name), .disk_size = MIB};
    struct larder *cache;
    enum larder_status status = larder_open("test", &options, &cache);

    larder_close(cache);
    return status;
}

OPERATION(create_with_disk, CHORE | LOSSY | CHANGES_FILES)
{
    return open_with_disk(LARDER_CREATE_IF_MISSING, "tier");
}

OPERATION(recreate_with_other_disk, CHORE | LOSSY | CHANGES_FILES)
{
    return open_with_disk(LARDER_CREATE_REPLACE, "moved");
}
