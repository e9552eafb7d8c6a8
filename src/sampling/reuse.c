#include "sampling/reuse.h"

#include "base/clock.h"
#include "sampling/curve.h"
#include "sampling/stack.h"
#include "sampling/subregion.h"

#define WAYS 5
#define TICK (100 * MILLISECOND) /* The unit of a deadline. 32 bits hold 13 years. */
#define NEVER UINT32_MAX
#define MANTISSA_BITS 7

/* What is known of one sampled key. All zeros is an empty entry. */
union note {
    uint64_t word;
    struct {
        uint64_t era : ERA_BITS;
        uint64_t size : 12;  /* A small float. */
        uint64_t print : 20; /* A fingerprint of the hash, never 0. */
        uint64_t level : 6;  /* The highest at which the key is sampled. */
        /* Its last read missed, so the next write is a refill that a larger cache would skip. */
        uint64_t refilled : 1;
        uint64_t collection : 1;
    };
};

struct line {
    alignas(CACHE_LINE) uint64_t notes[WAYS];
    uint32_t deadlines[WAYS];
};

struct reuse_table {
    uint64_t keys, bytes; /* Of the keys added lately. Once they decay, only their ratio matters. */
    struct line lines[];
};

/* A key's note, or the note that it would replace. */
struct entry {
    uint64_t *word;
    uint32_t *deadline;
    union note note;
    bool found;
};

static struct reuse_table *table_of(const struct arena *arena)
{
    return subregion_at(arena, SUBREGION_REUSE);
}

static size_t line_count(const struct arena *arena)
{
    return (subregion_bytes(arena, SUBREGION_REUSE) - sizeof(struct reuse_table)) /
           sizeof(struct line);
}

static unsigned size_code(uint64_t bytes)
{
    uint64_t words = bytes ? MIN((bytes + INDEX_BYTES_PER_KEY + 4) / 8, UINT32_MAX) : 0;
    unsigned shift = 64 - MANTISSA_BITS - (unsigned)__builtin_clzll(words | 0x7f);

    return shift << MANTISSA_BITS | (unsigned)(words >> shift);
}

/* The bytes of all the keys that a note stands for. */
static uint64_t weighed(union note note, unsigned level)
{
    uint64_t words = (uint64_t)(note.size % (1U << MANTISSA_BITS)) << (note.size >> MANTISSA_BITS);

    return words * 8 << level;
}

static union note note_for(const struct arena *arena, uint64_t hash, uint64_t bytes)
{
    return (union note){.era = stack_era(arena),
                        .size = size_code(bytes),
                        .print = hash >> 32 | 1,
                        .level = (unsigned)__builtin_clz((uint32_t)hash | 1)};
}

/*
 * Finds a key's note, or else one to replace: empty, no longer sampled, or failing that the oldest.
 */
static struct entry find(const struct arena *arena, uint64_t hash, unsigned level)
{
    struct line *line = &table_of(arena)->lines[subregion_pick(hash, line_count(arena))];
    union note wanted = note_for(arena, hash, 0);
    struct entry entry = {0};
    uint32_t oldest = 0;

    for (unsigned way = 0; way < WAYS && !entry.found; way++) {
        union note note = {shared_load(&line->notes[way])};
        bool found = note.print == wanted.print && note.level == wanted.level;
        uint32_t age = !note.size || note.level < level
                           ? UINT32_MAX
                           : (uint32_t)(wanted.era - note.era) % (1U << ERA_BITS);

        if (found || age >= oldest) {
            entry = (struct entry){&line->notes[way], &line->deadlines[way], note, found};
            oldest = age;
        }
    }
    return entry;
}

/* Would a cache of unlimited size have the key now? False once it is deleted or expired. */
static bool lasting(const struct entry *entry)
{
    uint32_t deadline = shared_load(entry->deadline);

    return entry->note.size && (deadline == NEVER || !clock_passed(deadline * TICK + 1));
}

static uint64_t stack_bytes(const struct arena *arena)
{
    return STACK_SIZES * stack_unit(arena);
}

static void admit(struct arena *arena, const struct entry *entry, union note note, unsigned level,
                  uint32_t deadline)
{
    struct reuse_table *table = table_of(arena);

    if (!shared_cas(reuse_admit, entry->word, entry->note.word, note.word))
        return;
    shared_store(reuse_deadline, entry->deadline, deadline);
    stack_push(arena, weighed(note, level));
    shared_add(reuse_keys, &table->keys, UINT64_C(1) << level);
    if (shared_add(reuse_bytes, &table->bytes, weighed(note, level)) / 2 > stack_bytes(arena))
        words_fade(&table->keys, 2, 1);
}

/* Moves a key to the top of the stack, and gives its depth. Returns false if another did first. */
static bool lift(struct arena *arena, const struct entry *entry, union note note, unsigned level,
                 uint64_t *depth)
{
    if (!shared_cas(reuse_lift, entry->word, entry->note.word, note.word))
        return false;
    *depth = stack_pull(arena, entry->note.era, weighed(entry->note, level));
    stack_push(arena, weighed(note, level));
    return true;
}

void reuse_read(struct arena *arena, uint64_t hash, unsigned level, bool hit)
{
    struct entry entry = find(arena, hash, level);
    union note note = entry.note;
    uint64_t depth;

    /*
     * An item from before the sample, or one that has dropped out of it, is assumed to be of
     * average size.
     */
    if (!entry.found && hit) {
        uint64_t keys = shared_load(&table_of(arena)->keys);
        uint64_t bytes = keys ? shared_load(&table_of(arena)->bytes) / keys : CACHE_LINE;

        admit(arena, &entry, note_for(arena, hash, bytes), level, NEVER);
    }
    if (!entry.found || stack_on_top(arena, note.era, weighed(note, level)) || !lasting(&entry))
        return;
    note.era = stack_era(arena);
    note.refilled = !hit;
    if (lift(arena, &entry, note, level, &depth))
        curve_count(arena, depth, hit, UINT64_C(1) << level,
                    note.collection ? 0 : weighed(note, 0));
}

void reuse_write(struct arena *arena, uint64_t hash, unsigned level, struct holding holding)
{
    struct entry entry = find(arena, hash, level);
    union note note = note_for(arena, hash, holding.bytes);
    uint32_t tick = holding.deadline ? (uint32_t)MIN(holding.deadline / TICK, NEVER) : NEVER;
    uint64_t depth;

    note.collection = !holding.is_string;
    if (!entry.found) {
        if (holding.bytes)
            admit(arena, &entry, note, level, tick);
        return;
    }
    if (tick != shared_load(entry.deadline) && !(entry.note.refilled && lasting(&entry)))
        shared_store(reuse_deadline, entry.deadline, tick);
    if (note.size != entry.note.size ||
        !stack_on_top(arena, entry.note.era, weighed(note, level))) {
        lift(arena, &entry, note, level, &depth);
        return;
    }
    note.era = entry.note.era;
    if (note.word != entry.note.word)
        (void)shared_cas(reuse_settle, entry.word, entry.note.word, note.word);
}

void reuse_forget(struct arena *arena)
{
    subregion_wipe(arena, SUBREGION_REUSE);
    subregion_wipe(arena, SUBREGION_STACK);
}

uint64_t reuse_keys(const struct arena *arena)
{
    uint64_t keys = shared_load(&table_of(arena)->keys);
    uint64_t bytes = shared_load(&table_of(arena)->bytes), most = stack_bytes(arena);

    return bytes <= most || !keys ? keys : most / MAX(bytes / keys, 1);
}

/* Half of the entries: in a fuller table, many lines would overflow. */
uint64_t reuse_capacity(const struct arena *arena)
{
    return line_count(arena) * WAYS / 2;
}

bool reuse_spans_all(const struct arena *arena)
{
    return shared_load(&table_of(arena)->bytes) >= stack_bytes(arena);
}
