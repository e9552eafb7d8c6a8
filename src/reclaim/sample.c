#include "reclaim/sample.h"

#include "base/random.h"
#include "store/chunks.h"

/* A log of fewer segments has too few landmarks, so it is walked, if its segments are short. */
#define LANDMARKS_MIN 256
#define WALK_BYTES_MAX 32768
#define ROAM_BYTES 2048

/* Sampling only a segment's start would be biased, as the cleaner puts its survivors there. */
static uint64_t pick_record(struct arena *arena, uint32_t segment, bool roam)
{
    uint32_t range = (uint32_t)segment_bytes(arena);
    struct walk walk;

    walk_start(&walk, arena, segment);
    if (log_segments(arena) >= LANDMARKS_MIN || range > WALK_BYTES_MAX) {
        walk.next += shared_load(segment_landmark(arena, segment)) & -(uint32_t)RECORD_ALIGN;
        if (!roam)
            return walk.next < walk.end ? walk.next : 0;
        range = ROAM_BYTES;
    }

    uint64_t byte = walk.next + random_below(range);
    if (byte + RECORD_MIN > walk.end)
        return 0;
    for (uint64_t next = walk.next; next <= byte;
         next += header_record_size(record_load(arena_at(arena, next))))
        walk.next = next;
    return walk.next;
}

/* The pool may have a gap, where the segment table is. */
static uint32_t pick_segment(struct arena *arena, uint64_t stretch, unsigned stretches)
{
    const struct layout *layout = &arena->layout;
    uint32_t end = log_end(arena);
    uint32_t gap = end > layout->extension ? layout->extension - layout->table_block : 0;
    uint32_t span = (uint32_t)MAX(less(end - gap, layout->first_segment), 1);
    uint32_t segment =
        layout->first_segment + (uint32_t)((stretch * span + random_below(span)) / stretches);

    return segment < layout->table_block ? segment : segment + gap;
}

void samples_take(struct arena *arena, struct sample *samples, unsigned count, unsigned first,
                  unsigned stretches, bool roam)
{
    struct sample *end = samples + count;
    struct record record;

    for (struct sample *sample = samples; sample < end; sample++) {
        sample->segment = pick_segment(arena, first++, stretches);
        __builtin_prefetch(segment_at(arena, sample->segment));
        __builtin_prefetch(segment_landmark(arena, sample->segment));
    }
    for (struct sample *sample = samples; sample < end; sample++) {
        sample->state = segment_state_if_any(arena, sample->segment);
        sample->location = state_phase(sample->state) == PHASE_SEALED
                               ? pick_record(arena, sample->segment, roam)
                               : 0;
        __builtin_prefetch(arena_at(arena, sample->location));
    }
    for (struct sample *sample = samples; sample < end; sample++) {
        if (!sample->location || !record_decode(arena, sample->location, &record)) {
            sample->location = sample->hash = 0;
            continue;
        }
        sample->hash = arena_hash(arena, record.key, record.key_len);
        __builtin_prefetch(index_home(arena, sample->hash));
    }
}

bool sample_item(struct arena *arena, const struct sample *sample, struct snapshot *item)
{
    struct descriptor descriptor;
    struct record record;

    if (!sample->location || !snapshot_locate(arena, sample->hash, sample->location, item) ||
        item->word & (SLOT_DEAD | SLOT_TENTATIVE) ||
        !record_decode(arena, sample->location, &record))
        return false;
    item->record = record;
    return (!record_is_chunk(&record) || chunk_head(arena, &record, item, &descriptor)) &&
           record_is_item(&item->record) && !record_is_stub(&item->record);
}
