/* Short ways to make, fill and query a cache. Each fails the test if the library does. */
#ifndef SUPPORT_CACHE_H
#define SUPPORT_CACHE_H

#include "support/harness.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* A string as two arguments. */
#define S(text) (text), strlen(text)

/* Opens the cache "test". A NULL policy is the default. The handle lasts as long as the test. */
struct larder *cache_new(uint64_t size, const char *policy);
struct larder *cache_open(const char *name, const struct larder_options *options);

/* The file of a named cache, until the next call. */
const char *cache_path(const char *name);

/* Counts the files in the caches' folder, hidden ones included. */
unsigned files_in_folder(void);

struct larder_stats stats_of(struct larder *cache);
struct larder_info info_of(struct larder *cache);

/* A short value as a string, until the next call, or "(miss)". */
const char *text_of(struct larder *cache, const char *key);

/* Asserts that larder_check() finds nothing, and that the bytes add up to the ceiling. */
void assert_sound(struct larder *cache);

/* A seeded stream of numbers. */
uint64_t draw(uint64_t *seed);

/* Bytes that depend on the seed and on their position, and do not compress. */
void pattern_fill(void *bytes, size_t length, uint64_t seed);
bool pattern_matches(const void *bytes, size_t length, uint64_t seed);

/* Item n has a key of 20 bytes, and the pattern n for its value. */
#define ITEM_KEY_LEN 20
struct item_key {
    char text[ITEM_KEY_LEN + 1];
};
struct item_key item_key(uint64_t n);
#define KEY(n) item_key(n).text, ITEM_KEY_LEN

enum larder_status item_set(struct larder *cache, uint64_t n, size_t length, uint64_t ttl_ms);

/* Gets an item, and asserts that it is intact. */
bool item_get(struct larder *cache, uint64_t n);

/* Each of these takes items first to end - 1. Counting does not warm them. */
void items_set(struct larder *cache, uint64_t first, uint64_t end, size_t length, uint64_t ttl_ms);
uint64_t items_get(struct larder *cache, uint64_t first, uint64_t end);
uint64_t items_count(struct larder *cache, uint64_t first, uint64_t end);

/* Sets items from the first on until one is refused or evicted, and returns how many it set. */
uint64_t items_fill(struct larder *cache, uint64_t first, size_t length, uint64_t ttl_ms);

#endif
