/* The shared words of src/index and src/log, each shrunk to a byte. */
#ifndef MODEL_WORDS_H
#define MODEL_WORDS_H

#include <stdbool.h>
#include <stdint.h>

typedef uint8_t word;

/*
 * A slot. Every key has the same tag, so it is left out.
 *
 *   7             6 5     4    3   2        0
 *   | warmth or lane | stage | dead | location |
 */
#define SLOT_LOCATION 0x07
#define SLOT_DEAD 0x08
#define SLOT_STAGE 0x30
#define SLOT_WARMTH 0xc0

enum stage { STAGE_NONE = 0, STAGE_CLAIM = 0x10, STAGE_COPY = 0x20, STAGE_MOVED = 0x30 };

static inline word slot_location(word slot)
{
    return slot & SLOT_LOCATION;
}

static inline enum stage slot_stage(word slot)
{
    return (enum stage)(slot & SLOT_STAGE);
}

static inline word slot_lane(word slot)
{
    return slot >> 6;
}

static inline word slot_at_stage(word slot, enum stage stage, word lane)
{
    return (slot & (SLOT_LOCATION | SLOT_DEAD)) | stage | lane << 6;
}

static inline word slot_as_read(word slot)
{
    if (slot_stage(slot) == STAGE_COPY)
        return 0;
    return slot_stage(slot) == STAGE_MOVED ? slot_at_stage(slot, STAGE_NONE, 0) : slot;
}

static inline bool slot_same(word one, word other)
{
    return one == other || !(((one ^ other) & ~SLOT_WARMTH) | slot_stage(one));
}

/*
 * A whole record. A timed one expires when the clock strikes, which it does once.
 *
 *      7       6      5       4    3     0
 *   | key | timed | cell | frozen | value |
 */
#define RECORD_VALUE 0x0f
#define RECORD_FROZEN 0x10
#define RECORD_CELL 0x20
#define RECORD_TIMED 0x40

/* Values are from 1 to 6. These stand for no value, for rubbish, and for whatever value. */
enum { ABSENT = 0, RUBBISH = 7, ANY_VALUE = 8 };

static inline word record_make(word key, word rest)
{
    return key << 7 | rest;
}

static inline word record_key(word record)
{
    return record >> 7;
}

static inline word record_value(word record)
{
    return record & RECORD_VALUE;
}

/* A generation and a number: the shape, a table's page count, a directory's entry, or a page. */
static inline word stamped(word generation, word number)
{
    return generation << 4 | number;
}

static inline word generation_of(word stamp)
{
    return stamp >> 4;
}

static inline word number_of(word stamp)
{
    return stamp & 15;
}

/*
 * A segment's state is one of these two, or else it is a page of the index:
 *
 *   7          5    4   3    2 1     0
 *   | generation | page | lane | holds |
 */
enum { STATE_FREE, STATE_SEALED };

#define HOLD 0x01
#define HOLDS 0x03

static inline word page_state(word lane, word page)
{
    return generation_of(page) << 5 | number_of(page) << 4 | lane << 2;
}

/* The stamped number of the page that a segment is, or 0. */
static inline word state_page(word state)
{
    return stamped(state >> 5, state >> 4 & 1);
}

static inline word state_lane(word state)
{
    return state >> 2 & 3;
}

#endif
