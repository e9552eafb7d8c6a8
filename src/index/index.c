#include "index/index.h"

#include "base/random.h"

bool probe_advance(struct probe *probe, struct arena *arena)
{
    struct place *place = &probe->place;

    do {
        if (shared_load(&probe->table.bucket[probe->at].overflow) && place->step + 1 < PROBE_MAX) {
            place->step++;
            probe->at = next_bucket(probe->table, probe->hash, probe->at);
        } else if (place->table + 1 < tables_count(arena).searched) {
            place->step = 0;
            probe->table = table_at(arena, ++place->table);
            probe->at = spread((uint32_t)probe->hash, probe->table.buckets);
        } else {
            return false;
        }
        probe->matches = bucket_match(&probe->table.bucket[probe->at], hash_tag(probe->hash));
    } while (!probe->matches);
    return true;
}

/* Each step tries every open table, so a key goes to another table before it overflows a bucket. */
bool index_vacancy(struct arena *arena, uint64_t hash, unsigned steps, struct place *place)
{
    unsigned open = tables_count(arena).open;
    uint32_t at[INDEX_TABLES];

    for (unsigned step = 0; step < steps; step++) {
        for (unsigned number = 0; number < open; number++) {
            struct table table = number ? table_at(arena, number) : table_first(arena);

            at[number] =
                step ? next_bucket(table, hash, at[number]) : spread((uint32_t)hash, table.buckets);
            struct bucket *bucket = &table.bucket[at[number]];
            for (unsigned empty = bucket_match(bucket, 0); empty; empty &= empty - 1) {
                *place = (struct place){&bucket->slot[__builtin_ctz(empty)], number, step};
                if (!shared_load(place->slot))
                    return true;
            }
        }
    }
    return false;
}

static void count_overflow(struct arena *arena, uint64_t hash, const struct place *place, int by)
{
    if (!place->step)
        return;

    struct table table = table_at(arena, place->table);
    uint32_t at = spread((uint32_t)hash, table.buckets);
    for (unsigned step = 0; step < place->step; step++) {
        shared_add(index_overflow, &table.bucket[at].overflow, (uint64_t)by);
        at = next_bucket(table, hash, at);
    }
}

bool index_claim(struct arena *arena, uint64_t hash, uint64_t word, struct place *place)
{
    do {
        count_overflow(arena, hash, place, 1);
        if (shared_cas(index_claim, place->slot, 0, word))
            return true;
        count_overflow(arena, hash, place, -1);
    } while (index_vacancy(arena, hash, PROBE_MAX, place));
    return false;
}

void index_vacated(struct arena *arena, uint64_t hash, const struct place *place)
{
    count_overflow(arena, hash, place, -1);
}

bool index_change(uint64_t *slot, uint64_t *seen, uint64_t word)
{
    while (!shared_cas(index_change, slot, *seen, word)) {
        uint64_t found = shared_load(slot);

        if (!slot_same(found, *seen))
            return false;
        if (word)
            word = slot_with_warmth(word, slot_warmth(found));
        *seen = found;
    }
    return true;
}

uint64_t *index_walk(struct arena *arena, uint64_t *position)
{
    uint64_t at = *position % POSITION_TABLE(1);

    for (uint64_t number = *position / POSITION_TABLE(1); number < tables_count(arena).searched;
         number++, at = 0) {
        struct table table = table_at(arena, (unsigned)number);

        for (; at / 8 < table.buckets; at = (at | 7) + 1) {
            struct bucket *bucket = &table.bucket[at / 8];
            unsigned occupied = (~bucket_match(bucket, 0) & 0x7f) >> at % 8;

            if (occupied) {
                at += (unsigned)__builtin_ctz(occupied);
                *position = POSITION_TABLE(number) + at + 1;
                return &bucket->slot[at % 8];
            }
        }
    }
    return NULL;
}

uint64_t index_random_position(struct arena *arena)
{
    unsigned number = random_below(tables_count(arena).searched);

    return POSITION_TABLE(number) + UINT64_C(8) * random_below(table_at(arena, number).buckets);
}
