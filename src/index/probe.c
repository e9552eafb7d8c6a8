#include "index/probe.h"

#include "base/random.h"

/*
 * Order: the fence puts the reads of the old page before those of the new one. A key leaves the
 * first only once it is in the second.
 */
bool probe_advance(struct probe *probe, struct arena *arena)
{
    struct place *place = probe->place;
    unsigned tag = hash_tag(place->hash);

    while (!probe->matches) {
        if (probe_overflows(place)) {
            place->step++;
            spot_step(arena, &place->spot, probe_stride(tag_class(tag)));
        } else if (probe->has_second) {
            shared_read_fence();
            probe->has_second = false;
            place->step =
                home_find(arena, generation_of(place->shape) + 1, place->hash, &place->spot)
                    ? 0
                    : PROBE_MAX;
        } else if (shape_holds(arena, place->shape)) {
            return false;
        } else {
            probe_start(probe, arena, place->hash, place);
            continue;
        }
        if (place->step < PROBE_MAX)
            probe->matches = bucket_match(&place->spot.page[place->spot.at], tag);
    }
    return true;
}

/* A position is    | in the new table: 1 | page: 23 | bucket: 16 | slot: 3 |    */
#define POSITION_PAGE (UINT64_C(1) << 19)
#define POSITION_NEW (POSITION_PAGE << 23)

/* Moves a position to a page that is part of this shape. Returns false if none is left. */
static bool walk_to_page(struct arena *arena, uint64_t shape, uint64_t *position, struct spot *spot)
{
    for (;;) {
        bool new = *position >= POSITION_NEW;
        uint32_t generation = generation_of(shape) + new;
        uint32_t page = (uint32_t)(*position % POSITION_NEW / POSITION_PAGE);

        if (!new &&page + 1 < (uint32_t)shape)
            page = (uint32_t)shape - 1, *position = page * POSITION_PAGE;
        if ((!new || (uint32_t)shape) && page < table_pages(arena, generation) &&
            page < log_end(arena) && page_find(arena, generation, page, spot) &&
            generation_of(shared_acquire(directory_entry(arena, generation, page))) == generation)
            return true;
        if (new)
            return false;
        *position = POSITION_NEW;
    }
}

bool index_walk(struct arena *arena, uint64_t *position, struct place *place)
{
    *place = (struct place){.shape = index_shape(arena)};
    for (struct spot *spot = &place->spot; walk_to_page(arena, place->shape, position, spot);) {
        uint64_t start = *position - *position % POSITION_PAGE;

        for (uint64_t at = *position - start; at / 8 < page_buckets(arena); at = (at | 7) + 1) {
            unsigned occupied = bucket_occupied(&spot->page[at / 8]) >> at % 8;

            if (occupied) {
                at += (unsigned)__builtin_ctz(occupied);
                spot->at = (uint32_t)(at / 8);
                place->slot = &spot->page[at / 8].slot[at % 8];
                *position = start + at + 1;
                return true;
            }
        }
        *position = start + POSITION_PAGE;
    }
    return false;
}

uint64_t index_random_position(const struct arena *arena)
{
    uint64_t hash = (uint64_t)random_below(UINT32_MAX) << 32, shape = index_shape(arena);
    uint32_t generation = route_of(arena, shape, hash).first;
    uint64_t page = (uint64_t)(hash_position(hash, table_pages(arena, generation)) >> 64);

    return (generation == generation_of(shape) ? 0 : POSITION_NEW) +
           page * POSITION_PAGE % POSITION_NEW + UINT64_C(8) * random_below(page_buckets(arena));
}
