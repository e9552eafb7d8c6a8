/*
 * Seeded random calls on one key, against plain arrays. A collection grows and shrinks to nothing
 * several times in a cache small enough to be cleaned throughout.
 */
#ifndef COLLECTIONS_MODEL_H
#define COLLECTIONS_MODEL_H

#include "collections/members.h"

#define NAMES 2500 /* Names are numbered in the order of their bytes. */
#define GIVEN_MAX 60
#define MODELS 5 /* Variants, each with its own member names. */
#define K cache, "key", 3

extern struct larder *cache;
extern struct larder_members got;
extern struct larder_member names[NAMES];
extern bool growing;

struct model {
    void (*step)(void);
    uint64_t (*length)(void);
    void (*compare)(void); /* Asserts that the collection equals the model. */
};

void model_run(const struct model *model, int variant);

uint64_t below(uint64_t bound);
unsigned some_name(void);

/* Usually 1, and at most GIVEN_MAX. */
size_t some_count(void);

/* Draws an index, which may be negative or beyond either end. */
int64_t some_index(uint64_t length);

/* Gives how many members Redis has between two indexes, and the first. */
uint64_t span(uint64_t length, int64_t start, int64_t stop, uint64_t *first);

/* The number of a member that has been received. */
unsigned name_of(const struct larder_member *member);

void assert_bytes(const void *bytes, size_t length, unsigned name);

#endif
