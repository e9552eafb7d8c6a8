/* The orderings that the protocols rest on. barriers.sh checks what each compiles to. */
#include "store/plain.h"

uint64_t acquire(uint64_t *word)
{
    return shared_acquire(word);
}

void release(uint64_t *word)
{
    shared_release(probe, word, 1);
}

/* Each of these must order a store before it with a load after it. */
uint64_t cas_then_load(uint64_t *word)
{
    return shared_cas(probe, word, 0, 1) ? shared_load(word + 1) : 0;
}

uint64_t add_then_load(uint64_t *word)
{
    shared_add(probe, word, 1);
    return shared_load(word + 1);
}

uint64_t pin_then_load(struct lane *lane)
{
    lane_pin(lane, PIN_KEY, 1);
    return shared_load(&lane->beat);
}

bool page_then_shape(const struct arena *arena, uint64_t shape)
{
    return shape_holds(arena, shape);
}

bool pin_page_then_shape(const struct arena *arena, struct lane *lane, const struct place *place)
{
    return place_pin(arena, lane, place);
}

int64_t read_cell(const uint64_t *cell)
{
    return cell_read(cell);
}

int64_t freeze_cell(uint64_t *cell)
{
    return cell_freeze(cell);
}

bool validate(const struct arena *arena, const struct snapshot *snapshot)
{
    return snapshot_intact(arena, snapshot);
}

bool load_slot(struct arena *arena, struct snapshot *snapshot)
{
    return snapshot_load(arena, snapshot);
}

/* store_read_plain() is always inlined, so this is its code with nothing around it. */
enum larder_status quick_get(struct arena *arena, const struct key *key, void *buf, size_t size,
                             struct snapshot *snapshot)
{
    return store_read_plain(arena, key, buf, size, snapshot);
}
