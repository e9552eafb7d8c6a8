#include "arena/gate.h"

uint64_t gate_check(const struct arena *arena)
{
    for (;;) {
        uint64_t gate = arena_gate(arena), lapsed = gate | GATE_LAPSED;

        if (!gate_in_time(gate) || gate_fresh(arena, gate))
            return gate;
        if (arena->read_only ? arena_gate(arena) == gate
                             : shared_cas(gate_mark, &arena_header(arena)->gate, gate, lapsed))
            return lapsed;
    }
}

void gate_lapse(struct arena *arena)
{
    uint64_t *gate = &arena_header(arena)->gate, seen;

    do
        seen = shared_load(gate);
    while (!shared_cas(gate_lapse, gate, seen, seen | GATE_TIMED | GATE_LAPSED));
}

/* A lapse that no reader has noticed yet is marked first, or the new limit would hide it. */
void gate_extend(struct arena *arena, uint64_t until)
{
    gate_check(arena);
    shared_release(gate_extend, &arena_header(arena)->valid_until, until);
}
