#include "sampling/stack.h"

#include "sampling/subregion.h"

#define LAYERS 64
#define ERAS (UINT32_C(1) << ERA_BITS)
#define TOP_SHARE 32
#define ATTEMPTS 4

/*
 * A layer. The array is unordered, and all zeros is an unused entry.
 *
 *   63  40 39        0
 *   | era | bytes / 8 |
 */
#define ERA_SHIFT (64 - ERA_BITS)
#define WORDS_MAX ((UINT64_C(1) << ERA_SHIFT) - 1)

#define OPENING (UINT64_C(1) << 63) /* In `era`: a process is finding a layer for the next era. */
#define OPENER_PATIENCE 4 /* A top layer this many times too full shows that it has stopped. */

struct stack {
    uint64_t era; /* The current era * LAYERS + the index of the top layer. */
    alignas(CACHE_LINE) uint64_t layers[LAYERS];
};

_Static_assert(sizeof(struct stack) == (size_t)STACK_BYTES, "it fills its subregion");

static struct stack *stack_of(const struct arena *arena)
{
    return subregion_at(arena, SUBREGION_STACK);
}

uint32_t stack_era(const struct arena *arena)
{
    return (shared_load(&stack_of(arena)->era) & ~OPENING) / LAYERS % ERAS;
}

bool stack_on_top(const struct arena *arena, uint32_t era, uint64_t bytes)
{
    return (stack_era(arena) - era) % ERAS <= (bytes >= stack_unit(arena) / TOP_SHARE);
}

static uint64_t layer_bytes(uint64_t layer)
{
    return (layer & WORDS_MAX) * 8;
}

static uint32_t layer_age(uint64_t layer, uint32_t now)
{
    return (now - (uint32_t)(layer >> ERA_SHIFT)) % ERAS;
}

/*
 * Adds `more` to a layer and subtracts `less`. Returns its new bytes, or 0 if it kept losing races.
 */
static uint64_t layer_change(uint64_t *layer, uint64_t more, uint64_t less)
{
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t seen = shared_load(layer), words = (seen & WORDS_MAX) + more / 8;

        words = MIN(words - MIN(words, less / 8), WORDS_MAX);
        if (shared_cas(stack_change, layer, seen, (seen & ~WORDS_MAX) | words))
            return words * 8;
    }
    return 0;
}

uint64_t stack_pull(struct arena *arena, uint32_t era, uint64_t bytes)
{
    struct stack *stack = stack_of(arena);
    uint64_t layers[LAYERS], above = 0, own = UINT64_MAX;

    shared_read(layers, stack->layers, sizeof layers);
    shared_read_fence();

    uint32_t now = stack_era(arena), age = (now - era) % ERAS;
    for (unsigned place = 0; place < LAYERS; place++) {
        uint64_t its = layer_age(layers[place], now);

        above += its < age ? layer_bytes(layers[place]) : 0;
        own = MIN(own, its < age || !layers[place] ? UINT64_MAX : its * LAYERS + place);
    }
    if (own == UINT64_MAX)
        return DEPTH_UNKNOWN;
    layer_change(&stack->layers[own % LAYERS], 0, bytes);
    return above + layer_bytes(layers[own % LAYERS]) / 2;
}

/*
 * Returns the index of a layer to reuse: an unused one, the deepest if the stack is full, or else
 * one that this merges into the layer below.
 */
static unsigned free_a_layer(struct stack *stack, uint32_t now, uint64_t size)
{
    uint64_t layers[LAYERS], depth = 0;
    unsigned char order[LAYERS] = {0};

    shared_read(layers, stack->layers, sizeof layers);
    for (unsigned place = 0; place < LAYERS; place++) {
        uint32_t age = layer_age(layers[place], now);
        unsigned rank = place;

        if (!layers[place] || age > ERAS / 2)
            return place;
        for (; rank > 0 && layer_age(layers[order[rank - 1]], now) > age; rank--)
            order[rank] = order[rank - 1];
        order[rank] = (unsigned char)place;
    }

    unsigned best = 0;
    double least = 0;
    for (unsigned rank = 0; rank + 1 < LAYERS; rank++) {
        uint64_t bytes = layer_bytes(layers[order[rank]]);
        double blur = (double)(bytes + layer_bytes(layers[order[rank + 1]])) /
                      ((double)depth + (double)size / 4);

        if (rank == 0 || blur < least) {
            least = blur;
            best = rank;
        }
        depth += bytes;
    }
    if (depth / STACK_SIZES > size)
        return order[LAYERS - 1];
    layer_change(&stack->layers[order[best + 1]], layer_bytes(layers[order[best]]), 0);
    return order[best];
}

/*
 * If several processes fill the top layer at once, only one starts the next era. Until that has its
 * layer, the others stay in this one: bytes pushed under another era's name could never be pulled.
 */
void stack_push(struct arena *arena, uint64_t bytes)
{
    struct stack *stack = stack_of(arena);
    uint64_t seen = shared_load(&stack->era), top = seen & ~OPENING, size = stack_unit(arena);
    uint64_t full = size / TOP_SHARE * (seen & OPENING ? OPENER_PATIENCE : 1);

    if (layer_change(&stack->layers[top % LAYERS], bytes, 0) < full ||
        !shared_cas(stack_next_era, &stack->era, seen, top | OPENING))
        return;

    unsigned place = free_a_layer(stack, top / LAYERS % ERAS, size);
    uint64_t next = top - top % LAYERS + LAYERS + place;
    shared_store(stack_open, &stack->layers[place], next / LAYERS % ERAS << ERA_SHIFT);
    (void)shared_cas(stack_top, &stack->era, top | OPENING, next);
}
