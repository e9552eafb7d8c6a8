/*
 * A shrink has two parts. First the policy evicts, and free segments are withdrawn, until few
 * enough are left. Those may lie anywhere, and the segment table must reach the last. So if a
 * shorter table is worth it, the pool is then packed: each late segment is emptied, and traded for
 * an early one.
 */
#include "admin/resize/shrink.h"

#include "admin/resize/blocks.h"
#include "disk/spill.h"
#include "log/usage.h"
#include "reclaim/clean.h"
#include "reclaim/effort.h"
#include "reclaim/recover.h"
#include "reclaim/sizing.h"
#include "reclaim/space.h"
#include "reclaim/write.h"
#include "store/scan.h"

#define SLICE_STEPS 2
#define STEP_BUCKETS 2048

struct shrinker {
    struct arena *arena;
    const char *path;
    struct budget goal;
    uint32_t low,
        high; /* No block before `low` is vacant, and none from `high` on has a segment. */
    uint64_t trades;
    struct write write;
};

static struct budget goal_for(struct arena *arena, uint64_t size)
{
    struct budget loose = budget_for(arena, size, log_end(arena));
    struct budget packed = budget_for(arena, size, 0);
    bool unmaps_growth =
        loose.end > arena->layout.extension && packed.end <= arena->layout.table_block;

    return unmaps_growth || loose.segments < packed.segments - packed.segments / 100 ? packed
                                                                                     : loose;
}

static struct shrinker shrinker_for(struct arena *arena, const char *path, uint64_t size)
{
    return (struct shrinker){arena, path, goal_for(arena, size), .low = arena->layout.first_segment,
                             .high = log_end(arena)};
}

/* ---- Withdrawing ---- */

/*
 * Gives up the pages that evictions have left unused: rather than evict, once they are many or
 * enough, and at once if the index would take most of the pool.
 */
static bool fit_index(struct shrinker *job, bool evicting)
{
    struct arena *arena = job->arena;
    struct migration now = migration_read(arena);
    uint32_t segments = log_segments(arena), pages = sizing_pages_for(arena, index_used(arena));
    uint64_t surplus = less(now.pages, pages);

    if (!surplus ||
        !((evicting && (surplus >= segments - job->goal.segments || 2 * surplus >= now.pages)) ||
          (2 * now.pages >= segments && 8 * surplus >= now.pages)))
        return false;
    sizing_plan(arena, &now, pages);
    return true;
}

/*
 * Withdraws a segment, or works on the index. A migration is finished first: it was planned for a
 * greater pool, and might not fit later.
 */
static enum larder_status withdraw_one(struct shrinker *job)
{
    struct arena *arena = job->arena;
    const struct policy *policy = policy_of(arena);
    struct effort effort = {.size = 1, .patient = true};
    unsigned keep = space_reserve_for(arena, policy, job->goal.segments);
    unsigned spares = policy->scope == SCOPE_ALL ? upkeep_spares(job->goal.segments) : 0;
    enum larder_status status = LARDER_OK;

    while (status == LARDER_OK) {
        enum migrated migrated = store_migrate(&job->write, STEP_BUCKETS, keep);

        if (migrated == MIGRATED_SOME || (migrated == MIGRATED_ALL && fit_index(job, false)))
            break;
        if (migrated == MIGRATED_ALL) {
            uint32_t segment = pool_withdraw(arena, keep + spares, 0, job->high);

            if (segment != NO_SEGMENT) {
                migration_veto(arena);
                blocks_release(arena, segment, segment + 1);
                break;
            }
            if (fit_index(job, true))
                break;
        }
        status = space_reclaim(&job->write, &effort);
        if (status == LARDER_FULL && sizing_squeeze(&job->write))
            return LARDER_OK;
    }
    policy_advance(arena);
    return status;
}

/* ---- Packing ---- */

static enum larder_status fail_held(void)
{
    return fail(LARDER_BUSY,
                "a stopped process holds space that the shrink must give up; resume or "
                "kill it, and try again");
}

/* Crash: a segment too few, which finishing the resize provides. */
static enum larder_status trade(struct shrinker *job, uint32_t late)
{
    blocks_release(job->arena, late, late + 1);
    job->trades++;
    while (job->low < job->goal.end && !block_is_vacant(job->arena, job->low))
        job->low++;
    if (job->low == job->goal.end)
        return LARDER_OK;

    enum larder_status status = blocks_reserve(job->arena, job->path, job->low, job->low + 1);
    if (status == LARDER_OK)
        pool_provide(job->arena, job->low);
    return status;
}

/* New pages are early ones, as every late segment is traded as soon as it is free. */
static enum larder_status move_index(struct shrinker *job)
{
    struct migration now = migration_read(job->arena);
    struct effort effort = {.size = 1, .patient = true};
    enum larder_status status = LARDER_OK;

    sizing_plan(job->arena, &now, now.pages);
    while (status == LARDER_OK && !sizing_migrate(&job->write, space_reserve(job->arena)))
        status = space_reclaim(&job->write, &effort);
    return status;
}

/* Works toward freeing a late segment. LARDER_BUSY means that another process holds it for now. */
static enum larder_status vacate(struct shrinker *job, uint32_t segment)
{
    struct arena *arena = job->arena;
    struct write *write = &job->write;
    struct verdict verdict = verdict_to_compact(arena);
    uint64_t state = segment_state(arena, segment);

    if (write->lane->victim)
        return clean_finish(write) ? LARDER_OK : fail_held();
    if (state_phase(state) == PHASE_INDEX && page_is_needed(arena, segment))
        return move_index(job);
    if (state_phase(state) == PHASE_INDEX)
        page_release(arena, NULL, segment);
    else if (state_phase(state) != PHASE_SEALED)
        seal_idle_segment(write, segment, state);
    else if (clean_begin(write, (struct candidate){segment, state}, &verdict))
        clean_finish(write);
    return segment_state(arena, segment) == state ? fail_held() : LARDER_OK;
}

static enum larder_status pack_one(struct shrinker *job)
{
    struct arena *arena = job->arena;

    if (job->high <= job->goal.end) {
        blocks_end_at(arena, job->goal.end);
        blocks_release_needless(arena);
        return LARDER_OK;
    }

    uint32_t late = pool_withdraw(arena, 1, job->goal.end, job->high);
    return late != NO_SEGMENT ? trade(job, late) : vacate(job, job->high - 1);
}

/* ---- The whole ---- */

static bool done(struct shrinker *job)
{
    return log_segments(job->arena) <= job->goal.segments && log_end(job->arena) <= job->goal.end;
}

static enum larder_status step(struct shrinker *job)
{
    struct arena *arena = job->arena;

    if (arena_retired(arena))
        return fail_removed();
    while (job->high > job->goal.end &&
           state_phase(segment_state(arena, job->high - 1)) == PHASE_ABSENT)
        job->high--;

    enum larder_status status = write_begin(&job->write, arena, NULL);
    if (status == LARDER_OK)
        status = log_segments(arena) > job->goal.segments ? withdraw_one(job) : pack_one(job);
    store_end(&job->write);
    return status;
}

static bool must_stay(struct arena *arena, const struct policy *policy,
                      const struct snapshot *snapshot)
{
    enum standing standing = snapshot_standing(arena, snapshot);

    return (standing == STANDING_LEASED && !clock_passed(snapshot->record.field[FIELD_DEADLINE])) ||
           (standing == STANDING_LIVE &&
            !policy_may_evict(policy, snapshot->record.field[FIELD_DEADLINE]));
}

/* Sums the bytes of the items that may not be evicted, with their share of the index. */
static uint64_t bytes_staying(struct arena *arena, const struct policy *policy)
{
    unsigned char key[LARDER_KEY_MAX];
    struct snapshot item;
    uint64_t bytes = 0, cursor = 0;

    while (policy->scope != SCOPE_ALL && store_scan(arena, &cursor, true, key, &item)) {
        uint64_t footprint = record_footprint(&item.record);

        if (must_stay(arena, policy, &item))
            bytes += INDEX_BYTES_PER_KEY + (snapshot_intact(arena, &item) ? footprint : 0);
    }
    return bytes;
}

/*
 * The bytes of items that this many segments hold. A try that fails loses nothing if the policy
 * evicts nothing. Otherwise a thirty-second allows for the segments' unused ends.
 */
static uint64_t capacity_of(const struct arena *arena, uint32_t segments)
{
    const struct policy *policy = policy_of(arena);
    uint64_t bytes =
        layout_bytes(&arena->layout, less(segments, space_reserve_for(arena, policy, segments)));

    return policy->scope == SCOPE_NONE ? bytes
                                       : less(bytes - bytes / 32, QUEUES * segment_bytes(arena));
}

/* About the least size that has this capacity. */
static uint64_t size_to_hold(struct arena *arena, uint64_t bytes, uint64_t size)
{
    while (size < arena_size(arena) &&
           capacity_of(arena, goal_for(arena, size).segments) < bytes + bytes / 32)
        size += size / 32;
    return MIN(size, arena_size(arena));
}

static enum larder_status refuse_size(struct arena *arena, uint64_t staying, uint64_t size)
{
    return fail(
        LARDER_FULL,
        "the policy %s may not evict %s of items, which with the cache's overhead do not "
        "fit in %s; delete keys, choose a size of about %s or more, or choose a policy that "
        "evicts any key",
        policy_of(arena)->name, SIZE_TEXT(staying), SIZE_TEXT(size),
        SIZE_TEXT(size_to_hold(arena, staying, size + size / 32)));
}

/* If a stopped process keeps the pool from being packed, the longer table may have to do. */
static enum larder_status outwait(struct shrinker *job, struct patience *patience, uint64_t size)
{
    struct budget loose = budget_for(job->arena, size, log_end(job->arena));

    if (patience->stalled)
        recover_all(job->arena);
    if (patience_wait(patience, job->trades))
        return LARDER_OK;
    if (loose.segments < job->goal.segments - job->goal.segments / 4)
        return fail_held();
    job->goal = loose;
    return LARDER_OK;
}

enum larder_status shrink(struct arena *arena, const char *path, uint64_t size)
{
    const struct policy *policy = policy_of(arena);
    struct shrinker job = shrinker_for(arena, path, size);
    struct patience patience = {0};
    enum larder_status status = LARDER_OK;

    /* Refuse before anything is evicted. */
    uint64_t staying = bytes_staying(arena, policy);
    if (staying > capacity_of(arena, job.goal.segments))
        return refuse_size(arena, staying, size);

    pool_recount(arena);
    while (status == LARDER_OK && !done(&job)) {
        bool packing = log_segments(arena) <= job.goal.segments;

        if (!packing)
            spill_batch(arena, 0);
        status = step(&job);
        if (status == LARDER_BUSY && packing)
            status = outwait(&job, &patience, size);
    }
    return status == LARDER_FULL && staying ? refuse_size(arena, staying, size) : status;
}

/* Reads no item, so it can refuse only if the policy evicts nothing. */
static bool may_fit(struct arena *arena, uint32_t segments)
{
    struct usage usage;

    if (policy_of(arena)->scope != SCOPE_NONE)
        return true;
    log_usage(arena, &usage);
    return usage.live + usage.items * INDEX_BYTES_PER_KEY <= capacity_of(arena, segments) / 32 * 31;
}

enum larder_status shrink_slice(struct arena *arena, const char *path, uint64_t size)
{
    struct shrinker job = shrinker_for(arena, path, size);
    enum larder_status status = may_fit(arena, job.goal.segments) ? LARDER_OK : LARDER_FULL;

    spill_share(arena, SLICE_STEPS, 0);
    for (unsigned steps = 0; status == LARDER_OK && steps < SLICE_STEPS && !done(&job); steps++)
        status = step(&job);
    return status == LARDER_OK && !done(&job) ? AGAIN : status;
}
