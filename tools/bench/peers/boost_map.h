/* What boost.c needs from C++. Each address is NULL if the build has left boost_map.cc out. */
#ifndef BENCH_BOOST_MAP_H
#define BENCH_BOOST_MAP_H

#include "peer.h"

/* An element holds the key and the value in place, in two cache lines. */
enum { MAP_KEY_MAX = 24, MAP_VALUE_MAX = 104 };

#define IF_BUILT __attribute__((weak))

/* Builds a map for that many keys, all of one length, in a shared mapping. */
void *boost_map_create(void *memory, size_t size, size_t keys, size_t key_len) IF_BUILT;

/* As in struct peer. */
set_fn boost_map_set IF_BUILT;
get_fn boost_map_get IF_BUILT;
size_t boost_map_play(void *map, const struct operations *operations) IF_BUILT;
int64_t boost_map_count(void *map, const char *key, size_t key_len, size_t times) IF_BUILT;

#endif
