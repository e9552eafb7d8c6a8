/*
 * The cache is in use during a check, so each finding is validated as a read is: it counts only if
 * its slot or segment has not changed meanwhile.
 */
#include "admin/check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "arena/memory.h"
#include "index/migration.h"
#include "policy/state.h"
#include "store/chunks.h"

#define PROBLEMS_MAX 100

struct checker {
    struct arena *arena;
    larder_problem_fn *report;
    void *arg;
    unsigned problems;
};

__attribute__((format(printf, 2, 3))) static void problem(struct checker *checker,
                                                          const char *format, ...)
{
    char line[256];
    va_list args;

    if (arena_retired(checker->arena) || arena_truncated(checker->arena) ||
        checker->problems++ >= PROBLEMS_MAX || !checker->report)
        return;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    checker->report(checker->arg, line);
}

static void check_header(struct checker *checker)
{
    struct arena *arena = checker->arena;
    const struct header *header = arena_header(arena);
    uint64_t blocks = shared_acquire(&header->blocks);
    int fd = arena->private ? -1 : liveness_fd(&arena->liveness, NULL);
    struct header copy;

    if (fd >= 0 && (!header_read(fd, &copy) || copy.size < LARDER_SIZE_MIN ||
                    copy.size > arena->layout.size_max))
        problem(checker, "header: its magic, version, size or checksum is wrong");
    if ((blocks < arena->layout.created_blocks || blocks > arena->layout.blocks_max ||
         !arena_holds(arena, 0, layout_bytes(&arena->layout, blocks))) &&
        shared_acquire(&header->blocks) == blocks)
        problem(checker, "header: it says that the file has %" PRIu64 " blocks", blocks);
    if ((shared_load(&header->policy) & ~POLICY_GUARDED) >= POLICY_COUNT)
        problem(checker, "header: the policy is unknown");

    uint64_t segments = shared_load(&log_control(arena)->segments);
    if ((segments < 2 || segments > arena_blocks(arena)) &&
        shared_acquire(&log_control(arena)->segments) == segments)
        problem(checker, "log: it says that it has %" PRIu64 " segments", segments);
    if (shared_load(&log_control(arena)->end) > arena->layout.blocks_max ||
        log_end(arena) <= arena->layout.first_segment)
        problem(checker, "log: it says that it ends outside the file");
}

/* The file is not read: damage there only costs misses, and a late write may do it at any time. */
static void check_tier(struct checker *checker)
{
    const struct tier_file *file = &tier_of(checker->arena)->file;
    uint64_t size = tier_size(checker->arena);

    if (size && (size < LARDER_DISK_SIZE_MIN || size > LARDER_DISK_SIZE_MAX || size % DISK_BLOCK ||
                 shared_load(&file->head) % DISK_BLOCK || shared_load(&file->path[0]) != '/'))
        problem(checker, "disk tier: its size, its head or its path is impossible");
}

/* Checks the pages from `first` to before `end` of one table. */
static void check_pages(struct checker *checker, uint64_t shape, uint32_t generation,
                        uint64_t first, uint64_t end)
{
    struct arena *arena = checker->arena;
    struct spot spot;

    for (uint32_t page = (uint32_t)first; page < end && checker->problems < PROBLEMS_MAX; page++)
        if ((page >= log_end(arena) || !page_find(arena, generation, page, &spot) ||
             !page_is(arena, spot.segment, generation, page)) &&
            shape_holds(arena, shape))
            problem(checker, "index: page %u is missing", page);
}

static void check_index(struct checker *checker)
{
    struct arena *arena = checker->arena;
    struct migration now = migration_read(arena);
    uint32_t generation = generation_of(now.shape);
    uint64_t reached = (uint32_t)now.shape,
             word = shared_load(&index_control(arena)->pages[generation % 2]);

    if (word != stamped(generation, now.pages) || reached > (now.new_pages ? now.pages : 0) ||
        MAX(now.pages, now.new_pages) > arena_blocks(arena) ||
        generation_of(now.plan) > generation + 1) {
        if (shape_holds(arena, now.shape))
            problem(checker, "index: its shape is impossible");
        return;
    }
    check_pages(checker, now.shape, generation, less(reached, 1), now.pages);
    check_pages(checker, now.shape, generation + 1, 0,
                (reached * now.new_pages + now.pages - 1) / now.pages);
}

static void check_lane(struct checker *checker, unsigned number)
{
    struct arena *arena = checker->arena;
    const struct lane *lane = lane_at(arena, number);

    for (unsigned tail = 0; tail < TAILS; tail++) {
        uint64_t beat = shared_acquire(&lane->beat), segment = shared_acquire(&lane->open[tail]);
        uint64_t state =
            segment_exists(arena, segment) ? segment_state(arena, (uint32_t)segment) : 0;

        if (segment != NO_SEGMENT &&
            (state_phase(state) != PHASE_OPEN || state_lane(state) != number) &&
            !shared_acquire(&lane->owner) && shared_acquire(&lane->beat) == beat)
            problem(checker, "lane %u: segment %" PRIu64 " is not an open segment of this lane",
                    number, segment);
    }
}

/* Is the segment marked as owned by a lane that is idle, and does not know of it? */
static bool stranded(struct arena *arena, uint32_t segment, uint64_t state)
{
    if (state_phase(state) != PHASE_OPEN && state_phase(state) != PHASE_CLEANING)
        return false;
    if (state_lane(state) >= arena->layout.lanes)
        return true;

    const struct lane *lane = lane_at(arena, state_lane(state));
    uint64_t beat = shared_acquire(&lane->beat);
    return !shared_acquire(&lane->owner) &&
           (state_phase(state) == PHASE_CLEANING ? shared_acquire(&lane->victim) != segment
                                                 : lane_tail_of(lane, segment) == TAILS) &&
           segment_state(arena, segment) == state && !shared_acquire(&lane->owner) &&
           shared_acquire(&lane->beat) == beat;
}

static const char *judge_segment(struct arena *arena, uint32_t segment, uint64_t state)
{
    const struct segment *entry = segment_at(arena, segment);
    uint64_t dead = shared_acquire(&entry->dead), written = shared_acquire(&entry->written);
    uint64_t sum = 0;
    struct walk walk;

    if (state_phase(state) >= PHASE_COUNT)
        return "its state is unknown";
    if (stranded(arena, segment, state))
        return "it belongs to a lane that is not using it";
    if (state_phase(state) == PHASE_CLEANING)
        return NULL;
    if (!state_holds_records(state))
        return written || dead ? "it is not in use, but has records" : NULL;
    if (volume_bytes(written) > segment_bytes(arena))
        return "it is longer than a segment can be";

    walk_start(&walk, arena, segment);
    walk.end = walk.next + volume_bytes(written);
    while (walk_next(&walk, arena))
        sum += record_volume(&walk.record);
    if (walk.next != walk.end)
        return "a record in it is malformed";
    if (sum != written)
        return "its records do not add up to its counts";
    return volume_bytes(dead) > volume_bytes(written) && written
               ? "more of it is dead than was written"
               : NULL;
}

static void check_segment(struct checker *checker, uint32_t segment)
{
    struct arena *arena = checker->arena;
    uint64_t version = shared_acquire(segment_version(arena, segment));
    uint64_t state = segment_state(arena, segment);
    const char *fault = judge_segment(arena, segment, state);

    shared_read_fence();
    if (fault && segment_state(arena, segment) == state &&
        shared_acquire(segment_version(arena, segment)) == version)
        problem(checker, "segment %u: %s", segment, fault);
}

/*
 * A slot has two addresses while a grown file is mapped twice. They are equal modulo a huge page.
 */
static bool same_place(const struct place *one, const struct place *other)
{
    return ((uintptr_t)one->slot - (uintptr_t)other->slot) % HUGE_PAGE == 0;
}

static const char *judge_stub(struct stub stub)
{
    return stub.length > LARDER_DISK_VALUE_MAX || stub.position % LAP < DISK_BLOCK
               ? "its place on the disk is impossible"
               : NULL;
}

static const char *judge_slot(struct arena *arena, struct snapshot *snapshot)
{
    const struct record *record = &snapshot->record;
    uint64_t location = slot_location(snapshot->word);
    uint32_t segment = segment_of(arena, location);
    unsigned char bytes[LARDER_KEY_MAX];
    struct snapshot first;

    if (!segment_exists(arena, segment) || !state_holds_records(segment_state(arena, segment)))
        return "it points to no segment in use";
    if (!record_decode(arena, location, &snapshot->record) ||
        location % segment_bytes(arena) + record->size >
            volume_bytes(shared_acquire(&segment_at(arena, segment)->written)))
        return "it points to no record";

    shared_read(bytes, record->key, record->key_len);
    struct key key = key_make(arena, bytes, record->key_len);
    if (hash_tag(key.hash) != slot_tag(snapshot->word))
        return "its record's key does not match its hash tag";
    if (snapshot->word & SLOT_TENTATIVE)
        return NULL;
    if (!snapshot_find(arena, &key, record_space(record), &first))
        return "a lookup of its key does not reach it";
    /* In the middle of a move, it has both. */
    if (!same_place(&first.place, &snapshot->place) && first.place.shape == snapshot->place.shape &&
        slot_stage(shared_acquire(first.place.slot)) == STAGE_NONE &&
        slot_same(shared_acquire(first.place.slot), first.word))
        return "its key has two slots";
    if (record_space(record) != SPACE_KEYS)
        return NULL;
    if (record_is_stub(record))
        return judge_stub(record_stub(record));

    const char *fault = arena->shapes[record->kind]->verify(arena, snapshot);
    return snapshot_cleared(arena, snapshot) ? NULL : fault;
}

static void check_slot(struct checker *checker, struct snapshot *snapshot)
{
    struct arena *arena = checker->arena;
    const struct place *place = &snapshot->place;
    const char *fault = NULL;

    if (snapshot_load(arena, snapshot)) {
        fault = judge_slot(arena, snapshot);
        if (!snapshot_unchanged(arena, snapshot))
            fault = NULL;
    } else if (snapshot->word && shape_holds(arena, place->shape)) {
        fault = "it points outside the file";
    }
    if (fault)
        problem(checker, "index segment %u, bucket %u: %s", place->spot.segment, place->spot.at,
                fault);
}

enum larder_status cache_check(struct arena *arena, larder_problem_fn *report, void *arg)
{
    struct checker checker = {arena, report, arg, 0};
    uint64_t position = 0;
    struct snapshot snapshot;

    /* The contents of a file from an earlier boot are never read, so cannot be wrong. */
    if (arena->outdated)
        return LARDER_OK;
    check_header(&checker);
    check_tier(&checker);
    check_index(&checker);
    for (unsigned number = 0; number < arena->layout.lanes; number++)
        check_lane(&checker, number);
    for (uint32_t segment = arena->layout.first_segment, end = log_end(arena); segment < end;
         segment++)
        check_segment(&checker, segment);
    while (checker.problems < PROBLEMS_MAX && index_walk(arena, &position, &snapshot.place))
        check_slot(&checker, &snapshot);

    if (arena_truncated(arena))
        return arena_refuse_truncated(arena);
    if (!checker.problems)
        return LARDER_OK;
    return fail(
        LARDER_CORRUPT,
        "the cache is damaged, in %s%u place%s; make it anew with `larder create --replace`",
        checker.problems >= PROBLEMS_MAX ? "at least " : "", checker.problems,
        checker.problems == 1 ? "" : "s");
}
